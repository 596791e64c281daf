"""Honest people whom plain Rasch would take for cheats, and crowds in which nobody can be told apart."""

import numpy as np

from tests.answer_sets import by_worker, codes, from_rows, gold_of, joined_by, project, rows_of
from workers.stats.policy import CLEARED, Policy
from workers.stats.screening import screen


def test_a_strong_class_bias_is_honest_work():
    base, rng = project(options=2, questions=150, accuracy=0.85), np.random.default_rng(0)
    answers = zip(base.answers.questions, base.truth, strict=True)
    found = screen(
        joined_by(base, [(q, "cautious", key if rng.random() < 0.3 else "option 1") for q, key in answers])
    )
    assert by_worker(found)["cautious"] == "redirect"


def test_falling_for_the_popular_distractor_is_a_sign_of_reading():
    rng, rows = np.random.default_rng(0), []
    gold = {f"q{q}": "abcde"[q % 5] for q in range(20)}
    for q, name in enumerate(gold):
        key, lure, odd = gold[name], "abcde"[(q + 1 + q // 5) % 5], "abcde"[(q + 1 + (q // 5 + 1) % 4) % 5]
        rows += [(name, f"w{i}", key if rng.random() < 0.65 else lure) for i in range(60)]
        rows += [(name, "lured", key if q < 5 else lure), (name, "odd", key if q < 5 else odd)]
    p_fraud = by_worker(screen(from_rows(rows, gold=gold)), "p_fraud")
    assert p_fraud["lured"] < 0.1 < 0.8 < p_fraud["odd"]


def test_near_misses_on_an_ordered_scale_are_signs_of_honest_work():
    rng, scale = np.random.default_rng(1), "01234"
    gold = {f"q{q}": scale[q % 5] for q in range(40)}

    def rating(key, exact):
        steps = [step for step in (int(key) - 1, int(key) + 1) if 0 <= step < 5]
        return key if rng.random() < exact else str(rng.choice(steps))

    rows = [(q, f"w{i}", rating(key, 0.8)) for q, key in gold.items() for i in range(8)]
    rows += [(q, "near", rating(key, 0.15)) for q, key in gold.items()]
    rows += [(q, "random", rng.choice(list(scale))) for q in gold]
    found = screen(from_rows(rows, gold=gold, scale=scale))
    assert (by_worker(found)["near"], by_worker(found)["random"]) == ("redirect", "exclude")
    assert "one step off" in by_worker(found, "reason")["near"]
    assert "maybe_ordered" in codes(screen(from_rows(rows, gold=gold))) - codes(found)


def test_nobody_who_beats_their_own_answers_shuffled_is_excluded_at_any_threshold():
    base = project(accuracy=0.95, questions=80)
    wrong = {label: base.answers.labels[i - 1] for i, label in enumerate(base.answers.labels)}
    hardest = set(np.argsort(base.difficulty)[-32:])
    rows = [
        (q, "odd", key if i in hardest else wrong[key])
        for i, (q, key) in enumerate(zip(base.answers.questions, base.truth, strict=True))
    ]
    assert by_worker(screen(joined_by(base, rows), Policy(exclude_above=0.5)))["odd"] != "exclude"


def test_one_label_throughout_is_not_excluded_where_it_is_right():
    base = project(questions=400, per_worker=100, accuracy=0.6)
    rows = [
        (q, "x", key) for q, key in zip(base.answers.questions, base.truth, strict=True) if key == "option 1"
    ]
    assert by_worker(screen(joined_by(base, rows)))["x"] == "probation"


def test_on_a_very_hard_quiz_random_clickers_are_not_cleared():
    simulated = project(honest=60, cheats=140, questions=20, accuracy=0.32, options=5, gold_share=0.1)
    verdict = np.array(screen(simulated.answers).workers.verdict)
    assert np.isin(verdict[~simulated.honest], CLEARED).mean() <= 0.08


def test_nobody_is_excluded_where_the_consensus_and_the_gold_disagree_about_who_is_good():
    base = project(honest=40, cheats=0, accuracy=0.85, questions=200, gold_share=0.05)
    gold, labels, rng = gold_of(base.answers), base.answers.labels, np.random.default_rng(0)
    # A third of the crowd does as well on gold, but agrees with nobody on the other questions.
    rows = [
        (q, w, rng.choice(labels) if w < "w14" and q not in gold else label)
        for q, w, label in rows_of(base.answers)
    ]
    found = screen(from_rows(rows, gold=gold))
    assert "gold_disagrees" in codes(found)
    assert "exclude" not in found.workers.verdict


def test_nobody_is_excluded_without_gold_or_any_consensus():
    found = screen(project(honest=0, cheats=30, gold_share=0).answers)
    assert "no_consensus" in codes(found)
    assert set(found.workers.verdict) == {"probation"}


def test_only_the_surest_exclusions_are_certain():
    simulated = project(honest=140, cheats=60, questions=20, accuracy=0.65)
    workers = screen(simulated.answers).workers
    excluded = np.array(workers.verdict) == "exclude"
    assert 0 < workers.certain.sum() < excluded.sum()
    assert not (workers.certain & (simulated.honest | ~excluded | (workers.p_fraud < 0.99))).any()


def test_a_reason_gives_the_counts_behind_the_verdict():
    base = project(accuracy=0.85)
    labels, easiest = base.answers.labels, np.argsort(base.difficulty)
    right = set(easiest[-28::2])
    rows = [
        (q, "x", key if i in right else labels[labels.index(key) - 1 - i % 3])
        for i, (q, key) in enumerate(zip(base.answers.questions, base.truth, strict=True))
    ]
    assert by_worker(screen(joined_by(base, rows)), "reason")["x"] == (
        "Got 14 of 60 checkable questions right, where guessing gets about 15. Missed all of the 5 easiest "
        "checkable questions. The answers do not appear to depend on the questions."
    )
