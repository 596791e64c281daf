from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.formats.errors import InputError
from workers.stats.routing.policy import RoutingPolicy
from workers.stats.routing.profile import Profile, difficulty_for, gold_share, review_due, success_chance

POLICY = RoutingPolicy()
PROVEN = Profile("retain", ability=1, ability_se=0.3, p_fraud=0, answers=200, gold_answers=20)


def test_success_runs_from_certainty_down_to_guessing():
    assert success_chance(PROVEN, [-1e6, 1, 1e6], 4) == pytest.approx([1, 0.625, 0.25])


@given(chance=st.floats(0.51, 0.99), options=st.integers(2, 20), se=st.floats(0, 2))
def test_difficulty_for_inverts_the_chance_of_success(chance, options, se):
    difficulty = difficulty_for(PROVEN, chance, options, se)
    assert success_chance(PROVEN, difficulty, options, se) == pytest.approx(chance)


def test_gold_returns_when_doubt_does():
    assert gold_share(POLICY, PROVEN) == pytest.approx(0.1, abs=0.001)
    assert 0.15 < gold_share(POLICY, replace(PROVEN, p_fraud=0.1)) < 0.4
    assert gold_share(POLICY, replace(PROVEN, verdict="exclude")) == 0.4


def test_probation_ends_at_the_limit_and_skips_count_towards_it():
    assert review_due(POLICY, Profile(answers=99)) is None
    assert review_due(POLICY, Profile(answers=100)) == "undecided"
    assert review_due(POLICY, Profile(answers=70, skips=30)) == "undecided"


def test_skipping_most_questions_goes_to_the_operator_even_when_cleared():
    assert review_due(POLICY, replace(PROVEN, skips=60, gold_skips=6)) is None
    assert review_due(POLICY, replace(PROVEN, skips=220, gold_skips=22)) == "skipping"


def test_skipping_only_gold_brings_probation_hits_and_a_review():
    dodger = replace(PROVEN, answers=40, gold_answers=2, skips=10, gold_skips=10)
    assert (dodger.track, review_due(POLICY, dodger)) == ("probation", "dodging")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"hit_size": 0}, "HIT size"),
        ({"min_overlap": 4, "max_overlap": 3}, "minimum overlap must be from 1 to 3"),
        ({"last_gold_share": 0.5}, "last gold share"),
        ({"success_floor": float("nan")}, "success floor"),
    ],
)
def test_a_bad_setting_is_named(setting, cause):
    with pytest.raises(InputError, match=cause):
        RoutingPolicy(**setting)
