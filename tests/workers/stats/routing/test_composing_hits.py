from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.stats.policy import VERDICTS
from workers.stats.routing.candidates import Candidates, GoldCandidates
from workers.stats.routing.hit import compose_hit, plan_hit
from workers.stats.routing.policy import RoutingPolicy
from workers.stats.routing.profile import Profile, success_chance

FIRST_GOLD = 1000
DIFFICULTY = np.linspace(-4, 4, 161)
GOLD_DIFFICULTY = np.linspace(-3, 3, 60)
POLICY = RoutingPolicy()
STRONG = Profile("retain", ability=2.5, ability_se=0.3, p_fraud=0.0, answers=200, gold_answers=30)
WEAK = replace(STRONG, verdict="redirect", ability=-0.5)


def hit(profile, policy=POLICY, difficulty=DIFFICULTY, gold=GOLD_DIFFICULTY, labels="ab", seed=0):
    """The ids of a HIT: a question's is its place in `difficulty`, and gold's start at FIRST_GOLD."""
    candidates = Candidates.from_rows((index, each, 0.8, 4, 0, None) for index, each in enumerate(difficulty))
    hidden = GoldCandidates.from_rows(
        (FIRST_GOLD + index, each, labels[index % len(labels)]) for index, each in enumerate(gold)
    )
    plan = plan_hit(policy, profile, 4)
    return np.array(compose_hit(policy, profile, plan, candidates, hidden, np.random.default_rng(seed)), int)


def work(ids):
    return ids[ids < FIRST_GOLD]


def gold_in(ids):
    return ids[ids >= FIRST_GOLD] - FIRST_GOLD


def test_gold_falls_from_the_first_share_to_the_last():
    assert len(gold_in(hit(Profile()))) == 8
    assert len(gold_in(hit(STRONG))) == 2


def test_probation_gold_is_easy():
    assert GOLD_DIFFICULTY[gold_in(hit(Profile()))].mean() < -0.8


def test_a_cleared_workers_gold_spans_the_difficulties():
    chosen = gold_in(hit(STRONG, RoutingPolicy(last_gold_share=0.3, first_gold_share=0.3)))
    assert sorted(chosen // 10) == [0, 1, 2, 3, 4, 5]


def test_gold_is_even_across_labels_though_one_label_is_rare():
    chosen = np.concatenate([gold_in(hit(Profile(), labels="aaab", seed=seed)) for seed in range(20)])
    assert np.mean(chosen % 4 == 3) > 0.37


def test_gold_is_as_likely_in_any_position():
    share = np.mean([hit(Profile(), seed=seed) >= FIRST_GOLD for seed in range(300)], axis=0)
    assert share == pytest.approx(np.full(20, 0.4), abs=0.1)


def test_work_goes_on_when_the_gold_has_run_out():
    assert len(work(hit(Profile(), gold=[]))) == 20


def test_there_is_no_hit_of_gold_alone():
    assert len(hit(Profile(), difficulty=[])) == 0


def test_a_redirected_worker_gets_questions_they_should_get_right():
    assert success_chance(WEAK, DIFFICULTY[work(hit(WEAK))], 4, 0.8).mean() >= 0.84


def test_harder_work_follows_rising_ability():
    ladder = [WEAK, replace(WEAK, ability=0.5), STRONG]
    low, middle, high = (DIFFICULTY[work(hit(profile))].mean() for profile in ladder)
    assert low < middle < high


def test_an_operator_can_redirect_a_retained_worker():
    assert work(hit(replace(STRONG, redirected=True))).mean() < work(hit(STRONG)).mean()


def test_without_a_floor_a_redirected_worker_gets_the_easiest_that_is_left():
    ids = work(hit(WEAK, difficulty=np.linspace(1, 4, 100)))
    assert sorted(ids) == list(range(len(ids)))


def test_the_floor_turns_away_only_redirected_workers():
    floor, hard = RoutingPolicy(success_floor=0.8), [3.0] * 30
    assert len(hit(WEAK, floor, hard)) == 0
    assert len(hit(STRONG, floor, hard)) == len(hit(Profile(), floor, hard)) == 20


@given(
    verdict=st.sampled_from(VERDICTS),
    ability=st.floats(-6, 6),
    ceiling=st.none() | st.floats(-4, 4),
    size=st.integers(1, 40),
    share=st.floats(0.1, 0.9),
    difficulty=st.lists(st.floats(-6, 6), max_size=50),
    gold=st.lists(st.floats(-6, 6), max_size=20),
)
def test_a_hit_keeps_its_limits_and_nothing_starves(verdict, ability, ceiling, size, share, difficulty, gold):
    policy = RoutingPolicy(hit_size=size, first_gold_share=share)
    ids = hit(Profile(verdict, ability, ceiling=ceiling), policy, difficulty, gold)
    limit = np.inf if ceiling is None else ceiling
    assert len(set(ids)) == len(ids) <= size
    assert all(difficulty[each] <= limit for each in work(ids))
    assert all(gold[each] <= limit for each in gold_in(ids))
    assert (len(ids) > 0) == any(each <= limit for each in difficulty)


def test_disputed_questions_go_to_strong_workers_and_not_to_weak_ones():
    rows = [(index, 0.0, 1.0, 4, 2, 0.5 if index < 30 else 0.9) for index in range(60)]
    candidates, no_gold = Candidates.from_rows(rows), GoldCandidates.from_rows([])
    strong, weak = (
        compose_hit(POLICY, each, plan_hit(POLICY, each, 4), candidates, no_gold, np.random.default_rng(0))
        for each in (STRONG, WEAK)
    )
    assert max(strong) < 30 <= min(weak)


def test_a_suspect_gets_half_a_hit_with_the_easiest_gold():
    ids = hit(Profile(p_fraud=0.8, answers=20))
    assert len(ids) == 10
    assert sorted(gold_in(ids)) == [0, 1, 2, 3]


def test_under_a_floor_newcomers_leave_the_easy_questions():
    assert work(hit(Profile(), RoutingPolicy(success_floor=0.8))).mean() > work(hit(Profile())).mean()


def test_a_worker_who_often_cannot_answer_gets_easier_questions():
    assert work(hit(replace(STRONG, skips=60, gold_skips=6))).mean() < work(hit(STRONG)).mean()
