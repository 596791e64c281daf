from dataclasses import replace

import numpy as np
import pytest

from tests.answer_sets import by_question, by_worker, codes, from_rows, gold_of, joined_by, project, rows_of
from workers.stats.policy import CLEARED
from workers.stats.screening import screen

BASE = project(honest=60, questions=100, difficulty_sd=1.8)
QUESTIONS, LABELS = BASE.answers.questions, BASE.answers.labels
PLACE = np.argsort(np.argsort(BASE.difficulty))
"""Of each question, from the easiest."""


def answering(name, right):
    """A worker's rows, from which questions they get right."""
    rng = np.random.default_rng(list(name.encode()))
    keys = zip(QUESTIONS, BASE.truth, right, strict=True)
    return [
        (q, name, key if mark else LABELS[LABELS.index(key) - rng.integers(1, 4)]) for q, key, mark in keys
    ]


def outcome(answers, name="x", **rulings):
    found = screen(answers, **rulings)
    return by_worker(found)[name], by_worker(found, "flags")[name].split()


def in_order(rows):
    """With times, in the order of the questions."""
    timed = [(*row, QUESTIONS.index(row[0])) for row in rows_of(BASE.answers) + rows]
    return from_rows(timed, gold=gold_of(BASE.answers))


def test_ordinary_honest_workers_are_hardly_ever_flagged():
    found = screen(in_order([]))
    assert np.mean(np.array(found.workers.flags)[BASE.honest] != "") <= 0.05
    assert {"random", "constant"} <= set(np.array(found.workers.flags)[~BASE.honest])
    assert codes(found) == set()


def test_missing_easy_questions_is_careless():
    assert outcome(joined_by(BASE, answering("x", (PLACE > 6) & (PLACE < 85)))) == ("retain", ["careless"])


def test_getting_the_hardest_right_is_lucky_guessing():
    verdict, flags = outcome(joined_by(BASE, answering("x", (PLACE < 35) | (PLACE > 85))))
    assert (verdict, flags) == ("redirect", ["lucky_guessing"])


def test_misses_near_the_end_are_rushing_only_where_times_say_so():
    rows = answering("x", (PLACE < 85) & ((np.arange(100) < 76) | (np.arange(100) % 2 == 0)))
    assert "rushing" in outcome(in_order(rows))[1]
    assert "rushing" not in outcome(joined_by(BASE, rows))[1]


def test_speed_is_flagged_but_never_excludes():
    answers = joined_by(BASE, answering("x", PLACE < 85))
    seconds = np.where(answers.worker == answers.workers.index("x"), 1.0, 12.0)
    assert outcome(replace(answers, seconds=seconds)) == ("retain", ["too_fast"])


def test_consistently_opposite_answers_go_to_the_operator():
    base = project(options=2, accuracy=0.9)
    opposite = {"option 1": "option 2", "option 2": "option 1"}
    rows = [(q, "x", opposite[key]) for q, key in zip(base.answers.questions, base.truth, strict=True)]
    assert outcome(joined_by(base, rows)) == ("probation", ["contrary"])


def test_right_on_gold_and_at_chance_elsewhere_is_a_leak_whose_votes_do_not_count():
    answers = joined_by(
        BASE, [*answering("x", BASE.answers.is_gold | (PLACE % 4 == 0)), ("extra", "x", LABELS[0])]
    )
    assert outcome(answers) == ("probation", ["gold_leak"])
    assert screen(answers).labels.label[0] == ""


def test_a_sleeper_loses_their_standing_and_their_earlier_work_still_counts():
    rows = answering("x", np.where(np.arange(100) < 50, PLACE < 90, PLACE % 4 == 0))
    timed = [(*row, QUESTIONS.index(row[0])) for row in rows_of(BASE.answers) + rows]
    found = screen(
        from_rows(
            [*timed, ("early", "x", LABELS[1], -1), ("late", "x", LABELS[1], 101)], gold=gold_of(BASE.answers)
        )
    )
    assert (by_worker(found)["x"], by_worker(found, "flags")["x"]) == ("exclude", "random sleeper")
    assert by_worker(found, "reason")["x"].startswith("Worked well at first")
    assert found.labels.label[:2] == [LABELS[1], ""]


def test_getting_worse_while_still_reading_is_not_sleeping():
    verdict, flags = outcome(in_order(answering("x", np.where(np.arange(100) < 50, 100, 55) > PLACE)))
    assert verdict in CLEARED
    assert "sleeper" not in flags


def ring(size, right):
    return [(q, f"ring {i}", label) for q, _, label in answering("key", right) for i in range(size)]


def test_a_ring_is_flagged_and_not_cleared_though_its_answers_are_good():
    found = screen(joined_by(BASE, ring(8, PLACE < 70)))
    for name, number in by_worker(found, "ring").items():
        assert number == 1 or not name.startswith("ring")
        assert number == 0 or name.startswith("ring")
    assert by_worker(found)["ring 0"] == "probation"
    assert "7 other accounts" in by_worker(found, "reason")["ring 0"]
    assert "rings" in codes(found)


def test_a_ring_is_found_where_its_members_get_mostly_different_questions():
    base, rng = project(honest=100, cheats=0, questions=1000, per_worker=100), np.random.default_rng(0)
    key = [truth if rng.random() < 0.5 else rng.choice(LABELS) for truth in base.truth]
    rows = [
        (base.answers.questions[q], f"ring {i}", key[q])
        for i in range(8)
        for q in rng.choice(1000, 250, False)
    ]
    assert screen(joined_by(base, rows)).workers.ring.tolist() == [1] * 8 + [0] * 100


def test_a_rings_votes_count_as_one():
    best = np.array(BASE.answers.workers)[np.argsort(-screen(BASE.answers).workers.ability)[:2]]
    extra = [("extra", f"ring {i}", LABELS[0]) for i in range(8)] + [
        ("extra", name, LABELS[1]) for name in best
    ]
    assert screen(joined_by(BASE, ring(8, PLACE < 70) + extra)).labels.label[0] == LABELS[1]


def test_a_ring_that_outnumbers_the_crowd_does_not_become_the_consensus():
    found = screen(joined_by(BASE, ring(110, PLACE % 4 == 0)))
    verdicts = by_worker(found)
    assert all(verdicts[name] in CLEARED for name in np.array(BASE.answers.workers)[BASE.honest])
    assert {verdicts[f"ring {i}"] for i in range(110)} == {"exclude"}
    assert np.mean(np.array(found.labels.label) == BASE.truth) > 0.9


def test_workers_who_agree_because_they_are_right_are_no_ring():
    rows = [row for i in range(10) for row in answering(f"good {i}", PLACE < 97)]
    assert not screen(joined_by(BASE, rows)).workers.ring.any()


def test_workers_with_the_same_class_bias_are_no_ring():
    base, rng = project(options=2, questions=200, accuracy=0.85), np.random.default_rng(0)
    keys = list(zip(base.answers.questions, base.truth, strict=True))
    rows = [(q, f"x{i}", key if rng.random() < 0.2 else "option 1") for q, key in keys for i in range(8)]
    assert not screen(joined_by(base, rows)).workers.ring.any()


@pytest.fixture
def wrong_key():
    index = min(np.flatnonzero(BASE.answers.is_gold), key=PLACE.__getitem__)
    question, truth = QUESTIONS[index], BASE.truth[index]
    gold = gold_of(BASE.answers) | {question: LABELS[LABELS.index(truth) - 1]}
    return joined_by(BASE, [(question, "x", truth)], gold=gold), question, truth


def test_a_wrong_key_is_reported_with_the_likely_answer_and_counts_against_nobody(wrong_key):
    answers, question, truth = wrong_key
    found = screen(answers)
    assert {q: label for q, label in by_question(found, "likely_label").items() if label} == {question: truth}
    assert "suspect_key" in by_question(found)[question]
    assert "suspect_keys" in codes(found)
    assert by_worker(found, "reason")["x"].startswith("Gave 1 answer, with no gold")


def test_a_confirmed_key_counts_again(wrong_key):
    answers, question, _ = wrong_key
    found = screen(answers, confirmed_keys=[question])
    assert "suspect_key" not in by_question(found)[question]
    assert by_worker(found, "reason")["x"].startswith("Got 0 of 1 ")


def test_gold_that_is_seen_far_more_than_the_rest_or_that_tells_nobody_apart_is_flagged():
    base, rng = project(honest=400, cheats=0, questions=30), np.random.default_rng(0)
    rows = [("coin", name, LABELS[int(rng.random() < 0.3)]) for name in base.answers.workers]
    gold = gold_of(base.answers) | {"coin": LABELS[0]}
    assert by_question(screen(joined_by(base, rows, gold=gold)))["coin"] == "undiscriminating"
    rows += [(f"rare {i}", name, LABELS[0]) for i, name in enumerate(base.answers.workers)]
    flags = by_question(screen(joined_by(base, rows, gold=gold)))
    assert {flags[q] for q in gold_of(base.answers)} == {"overexposed"}


def test_questions_with_a_sure_label_are_offered_as_gold():
    offered = np.array(["gold_candidate" in each for each in screen(BASE.answers).questions.flags])
    assert offered.sum() > 20
    assert not (offered & BASE.answers.is_gold).any()
    assert (np.array(screen(BASE.answers).labels.label) == BASE.truth)[offered].mean() > 0.98


def test_a_gap_in_the_difficulty_of_gold_is_reported():
    gold = {q: key for q, key, place in zip(QUESTIONS, BASE.truth, PLACE, strict=True) if place < 15}
    (alert,) = screen(joined_by(BASE, [], gold=gold)).alerts
    assert (alert.code, alert.message.endswith("Add some harder gold.")) == ("gold_gap", True)
