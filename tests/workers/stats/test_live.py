from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.answer_sets import by_worker, from_rows, gold_of, joined_by, project, rows_of
from workers.formats.errors import InputError
from workers.simulation.crowds import SimulatedWorker, ability_for, make_crowd
from workers.stats.live import LiveAnswer, absorb, reconsider
from workers.stats.policy import CLEARED, METHODS, Policy
from workers.stats.screening import screen

BASE = project(honest=60, cheats=20, questions=400, per_worker=100, gold_share=0.3)
FITTED, GOLD, LABELS = screen(BASE.answers), gold_of(BASE.answers), BASE.answers.labels
STATES = list(FITTED.questions.state)
TRUTH = np.array([LABELS.index(each) for each in BASE.truth])
ABLE, RANDOM = SimulatedWorker(ability=2.0), SimulatedWorker("uniform")


def hit(worker, rng, asked, fitted=True):
    given = worker.answer(rng, TRUTH[asked], BASE.difficulty[asked], 4)
    names = [BASE.answers.questions[i] for i in asked]
    return [
        LiveAnswer(name, LABELS[label], STATES[i] * fitted, LABELS, [GOLD[name]] if name in GOLD else ())
        for i, name, label in zip(asked, names, given, strict=True)
    ]


def career(workers, rng, *, fitted=True, policy=None):
    """The worker's row after each HIT, when these answer one each."""
    state, population = b"", FITTED.population * fitted
    for worker, asked in zip(workers, rng.permutation(400).reshape(20, 20), strict=False):
        row = absorb(population, policy or Policy(), "w", state, hit(worker, rng, asked, fitted)).workers
        state = row.state[0]
        yield row


@pytest.mark.parametrize("policy", [*map(Policy, METHODS), Policy(required_accuracy=0.85, exclude_above=0.5)])
def test_reconsidering_gives_what_a_screening_under_that_policy_does(policy):
    found = reconsider(FITTED.workers.worker, list(FITTED.workers.state), FITTED.population, policy)
    expected = screen(BASE.answers, policy).workers
    for each in fields(found):
        values = [getattr(table, each.name) for table in (found, expected)]
        np.testing.assert_equal(*(map(list, values) if each.name == "state" else values))


def test_states_may_be_the_memory_views_that_a_database_returns():
    state, population = memoryview(FITTED.workers.state[0]), memoryview(FITTED.population)
    answer = LiveAnswer("q", LABELS[0], memoryview(STATES[0]))
    assert reconsider(["w"], [state], population, Policy()).verdict == FITTED.workers.verdict[:1]
    assert absorb(population, Policy(), "w", state, [answer]).workers.answers.tolist() == [101]


def test_a_newcomer_is_on_probation_under_every_method():
    found = reconsider(["new"], [b""], b"", Policy())
    assert set(map(tuple, found.verdicts.values())) == {("probation",)}
    assert np.isfinite(found.mixture_ability).all()


def test_a_state_of_another_format_is_refused():
    with pytest.raises(InputError, match="Screen the project again"):
        reconsider(["w"], [b"\xff" + FITTED.workers.state[0][1:]], FITTED.population, Policy())


@pytest.mark.parametrize("answers", [[LiveAnswer("q", "")], [LiveAnswer("q", "a"), LiveAnswer("q", "b")]])
def test_an_empty_or_repeated_answer_is_refused(answers):
    with pytest.raises(InputError):
        absorb(b"", Policy(), "w", b"", answers)


@pytest.mark.parametrize("fitted", [True, False])
def test_a_newcomer_is_soon_cleared_or_excluded_even_before_any_fit(fitted):
    rng = np.random.default_rng(0)
    *_, able = career([ABLE] * 2, rng, fitted=fitted)
    *_, constant = career([SimulatedWorker("constant")] * 4, rng, fitted=fitted)
    assert (able.verdict, constant.verdict, constant.flags) == (["retain"], ["exclude"], ["constant"])
    assert constant.reason[0].startswith("Chose “option 1” on all 80 questions.")
    assert constant.certain[0]


def test_a_lucky_answer_or_two_clear_nobody():
    answers = [
        LiveAnswer("g", "yes", options=["yes", "no"], gold=["yes"]),
        LiveAnswer("q", "no", options=["yes", "no"]),
    ]
    assert absorb(b"", Policy(), "w", b"", answers).workers.verdict == ["probation"]


def test_absorbing_agrees_with_a_screening_of_the_same_answers():
    rng, state, rows = np.random.default_rng(0), b"", []
    for asked in np.arange(60).reshape(3, 20):
        answers = hit(SimulatedWorker(ability=0.0), rng, asked)
        live = absorb(FITTED.population, Policy(), "x", state, answers).workers
        state, rows = live.state[0], rows + [(each.question, "x", each.label) for each in answers]
    full = screen(joined_by(BASE, rows))
    for column in "ability", "ability_se", "expected_accuracy", "answers", "gold_accuracy", "rasch_ability":
        assert getattr(live, column)[0] == pytest.approx(by_worker(full, column)["x"], abs=0.1)
    assert live.verdicts == {method: each[-1:] for method, each in full.workers.verdicts.items()}


def test_honest_workers_judged_after_every_hit_are_not_certainly_excluded():
    rng = np.random.default_rng(0)
    for worker in make_crowd(rng, 60, ability=ability_for(0.72, 4)):
        assert not any(row.certain[0] for row in career([worker] * 8, rng))


@pytest.mark.parametrize("turned", [RANDOM, SimulatedWorker("constant")])
def test_a_sleeper_is_stopped_within_three_hits_of_turning(turned):
    rng = np.random.default_rng(0)
    ends = [list(career([ABLE] * 8 + [turned] * 3, rng))[-1] for _ in range(10)]
    assert sum(row.verdict[0] not in CLEARED and "sleeper" in row.flags[0] for row in ends) >= 9


def test_giving_the_commonest_class_where_it_is_right_neither_excludes_nor_turns_anyone():
    rng = np.random.default_rng(0)
    truth = {f"q{q}": "yes" if q % 10 == 0 else "no" for q in range(600)}
    rows = [
        (q, f"w{w}", key if rng.random() < 0.9 else "yes")
        for q, key in truth.items()
        for w in rng.choice(20, 2, False)
    ]
    found = screen(from_rows(rows, gold=dict(list(truth.items())[:60])))
    known = dict(zip(found.questions.question, found.questions.state, strict=True))
    easy = [LiveAnswer(q, "no", known[q]) for q, key in truth.items() if key == "no"]
    for state in b"", found.workers.state[0]:
        for start in range(0, 60, 20):
            row = absorb(found.population, Policy(), "w", state, easy[start : start + 20]).workers
            state = row.state[0]
            assert row.p_fraud[0] < 0.9
            assert "sleeper" not in row.flags[0]


def test_a_state_stops_growing():
    rng, state, sizes = np.random.default_rng(0), b"", []
    for _ in range(40):
        row = absorb(
            b"", Policy("gold"), "w", state, hit(ABLE, rng, np.flatnonzero(BASE.answers.is_gold)[:20])
        ).workers
        state = row.state[0]
        sizes.append(len(state))
    assert max(sizes) < 2500
    assert row.gold_answers[0] == 800
    assert " of 800 gold" in row.reason[0]


def vote(label, state=b"", worker=0, **ruling):
    answer = LiveAnswer("q", label, state, LABELS)
    return absorb(FITTED.population, Policy(), "w", FITTED.workers.state[worker], [answer], **ruling)


def test_agreeing_votes_raise_confidence_and_an_even_split_is_a_tie():
    first = vote(LABELS[1])
    state = first.questions.state[0]
    agreed = vote(LABELS[1], state).labels
    assert (agreed.label, agreed.answers[0]) == ([LABELS[1]], 2)
    assert 0.25 < first.labels.confidence[0] < agreed.confidence[0]
    state = absorb(b"", Policy(), "a", b"", [LiveAnswer("q", "yes")]).questions.state[0]
    split = absorb(b"", Policy(), "b", b"", [LiveAnswer("q", "no", state)]).labels
    assert (split.label, split.tie[0]) == (["no"], True)


def test_rulings_decide_whose_vote_counts():
    cheat = FITTED.workers.verdict.index("exclude")
    assert vote(LABELS[1], excluded=True).labels.label == [""]
    assert vote(LABELS[1], worker=cheat).labels.label == [""]
    assert vote(LABELS[1], worker=cheat, trusted=True).labels.label == [LABELS[1]]


def test_a_vote_that_does_not_count_leaves_a_screened_label_as_it_was():
    answers = hit(RANDOM, np.random.default_rng(0), np.arange(400))
    labels = absorb(FITTED.population, Policy(), "w", b"", answers, excluded=True).labels
    assert labels.label == FITTED.labels.label
    assert labels.confidence == pytest.approx(FITTED.labels.confidence, abs=1e-4)


def test_live_confidence_is_calibrated():
    rng, right, confidence = np.random.default_rng(0), [], []
    for _ in range(60):
        truth, difficulty, states = rng.integers(4, size=20), rng.normal(0, 1.2, 20), [b""] * 20
        for i in rng.choice(len(BASE.workers), 3, replace=False):
            given = BASE.workers[i].answer(rng, truth, difficulty, 4)
            answers = [LiveAnswer(str(q), LABELS[given[q]], states[q], LABELS) for q in range(20)]
            _, questions, labels = absorb(FITTED.population, Policy(), "w", FITTED.workers.state[i], answers)
            states = questions.state
        right += [label == LABELS[key] for label, key in zip(labels.label, truth, strict=True) if label]
        confidence += labels.confidence[~np.isnan(labels.confidence)].tolist()
    assert np.mean(confidence) == pytest.approx(np.mean(right), abs=0.05)


def test_a_suspect_key_counts_against_nobody_live():
    base = project()
    question, key = next(iter(gold_of(base.answers).items()))
    wrong = LABELS[LABELS.index(key) - 1]
    found = screen(from_rows(rows_of(base.answers), gold=gold_of(base.answers) | {question: wrong}))
    answer = LiveAnswer(
        question, key, found.questions.state[found.questions.question.index(question)], gold=[wrong]
    )
    after = absorb(found.population, Policy(), "w", b"", [answer])
    assert after.workers.ability == pytest.approx(
        reconsider(["w"], [b""], found.population, Policy()).ability
    )
    assert after.questions.likely_label == [key]


@given(st.lists(st.tuples(st.integers(0, 119), st.booleans()), max_size=25, unique_by=lambda pair: pair[0]))
def test_a_wrong_answer_never_raises_ability(marks):
    names, state, last = list(GOLD), b"", reconsider(["w"], [b""], FITTED.population, Policy())
    for i, right in marks:
        key, known = GOLD[names[i]], STATES[BASE.answers.questions.index(names[i])]
        answer = LiveAnswer(names[i], key if right else LABELS[LABELS.index(key) - 1], known, LABELS, [key])
        row = absorb(FITTED.population, Policy(), "w", state, [answer]).workers
        assert right or row.ability[0] <= last.ability[0]
        state, last = row.state[0], row


@given(
    st.lists(st.dictionaries(st.sampled_from("qrst"), st.text(min_size=1, max_size=3)), max_size=6),
    st.booleans(),
)
def test_any_labels_are_absorbed_without_knowing_the_options(submissions, fitted):
    states, state = {}, b""
    for given_labels in submissions:
        answers = [LiveAnswer(q, label, states.get(q, b"")) for q, label in given_labels.items()]
        workers, questions, labels = absorb(
            FITTED.population * fitted, Policy(), "w", state, answers, trusted=True
        )
        state, states = workers.state[0], states | dict(zip(questions.question, questions.state, strict=True))
        assert all(labels.label)
        assert ((labels.confidence > 0) & (labels.confidence < 1)).all()
        assert 0 <= workers.p_fraud[0] <= 1
