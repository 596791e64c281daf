import numpy as np
import pytest

from tests.answer_sets import from_rows, project
from workers.formats.errors import InputError
from workers.stats.aggregation import AGGREGATIONS, aggregate, class_probabilities
from workers.stats.choices import Choices
from workers.stats.mixture import matrices
from workers.stats.mixture.labels import calibrated
from workers.stats.screening import screen

every_method = pytest.mark.parametrize("method", AGGREGATIONS)


def marks(simulated, labels):
    """Which labels are right, and their confidence, on the labelled questions that are not gold."""
    rows = ~simulated.answers.is_gold & (np.array(labels.label) != "")
    return (np.array(labels.label) == simulated.truth)[rows], labels.confidence[rows]


@every_method
def test_an_even_split_is_a_tie_that_takes_the_first_label(method):
    labels = aggregate(from_rows([("t", "a", "yes"), ("t", "b", "no")]), method)
    assert (labels.label, labels.tie.tolist()) == (["no"], [True])
    assert labels.confidence[0] == pytest.approx(0.5)


@every_method
def test_four_votes_beat_three(method):
    labels = aggregate(from_rows([("t", f"w{i}", label) for i, label in enumerate("1111000")]), method)
    assert (labels.label, labels.tie.tolist()) == (["1"], [False])


@every_method
def test_repeating_an_answer_adds_no_votes(method):
    labels = aggregate(from_rows([("t", "a", "x")] * 3 + [("t", "b", "y"), ("t", "c", "y")]), method)
    assert (labels.label, labels.answers.tolist()) == (["y"], [3])


@every_method
def test_an_empty_label_is_no_answer(method):
    labels = aggregate(from_rows([("t", "a", ""), ("u", "a", "x")]), method)
    assert (labels.label, labels.answers.tolist()) == (["", "x"], [0, 1])
    assert np.isnan(labels.confidence[0])


@every_method
def test_a_gold_questions_label_is_its_key(method):
    labels = aggregate(from_rows([("t", "a", "x"), ("t", "b", "x")], gold={"t": "y", "u": "x"}), method)
    assert (labels.label, labels.confidence.tolist()) == (["y", "x"], [1, 1])


@every_method
def test_no_answers_give_no_labels(method):
    assert aggregate(from_rows([]), method).label == []


@every_method
def test_thousands_of_labels_are_aggregated(method):
    rng = np.random.default_rng(0)
    rows = [
        (f"q{q}", f"w{w}", f"{q}-{rng.choice(4, p=[0.1, 0.7, 0.1, 0.1])}")
        for q in range(1500)
        for w in rng.choice(30, 7, False)
    ]
    assert np.mean([label.endswith("-1") for label in aggregate(from_rows(rows), method).label]) > 0.9


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="dawid-skene"):
        aggregate(from_rows([]), "best")


def test_the_default_gives_the_labels_of_a_screening():
    answers = project(per_worker=10).answers
    assert aggregate(answers).label == screen(answers).labels.label


def test_the_default_beats_the_others_among_cheats_and_is_calibrated():
    simulated = project(honest=70, cheats=30, questions=2000, per_worker=80, gold_share=0.1)
    (right, confidence), *others = (
        marks(simulated, aggregate(simulated.answers, each)) for each in AGGREGATIONS
    )
    assert right.mean() > max(each.mean() for each, _ in others) + 0.02
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.04)
    assert right[confidence >= 0.95].mean() >= 0.95


def test_confidence_allows_for_mistakes_that_fall_on_one_distractor():
    rng = np.random.default_rng(0)
    truth, rows = rng.integers(5, size=1500), []
    for q, key in enumerate(truth):
        lure = (key + rng.integers(1, 5)) % 5
        rows += [
            (f"q{q:04}", f"w{w}", str(key if rng.random() < 0.7 else lure)) for w in rng.choice(40, 3, False)
        ]
    labels = aggregate(from_rows(rows, gold={f"q{q:04}": str(truth[q]) for q in range(300)}))
    right = np.array(labels.label).astype(int) == truth
    assert labels.confidence[300:].mean() == pytest.approx(right[300:].mean(), abs=0.04)


def test_agreement_is_discounted_less_among_more_options():
    def kept(options):
        """The share of its log-odds that a lead among nine equal votes keeps."""
        choices = Choices.from_answers(
            from_rows([("t", "a", "0")], options={"t": list("01234567"[:options])})
        )
        first, second, *_ = calibrated(choices, np.eye(options)[0], np.array([[9.0, 9.0]]), 0.5)
        return np.log(first / second)

    assert kept(2) == pytest.approx(1 / 3)
    assert kept(2) < kept(4) < kept(8) < 1


@pytest.mark.parametrize("method", ["default", "dawid-skene"])
def test_workers_who_lean_to_one_class_are_read_accordingly(method):
    rng = np.random.default_rng(0)
    truth = rng.random(400) < 0.5
    # Five of seven say "yes" only when they are sure.
    rates = [(0.01, 0.4)] * 5 + [(0.15, 0.85)] * 2
    rows = [
        (f"q{q:03}", f"w{w}", str(rng.random() < rate[int(key)]))
        for q, key in enumerate(truth)
        for w, rate in enumerate(rates)
    ]
    right = {
        each: np.mean((np.array(aggregate(from_rows(rows), each).label) == "True") == truth)
        for each in (method, "majority")
    }
    assert right[method] > 0.92 > 0.85 > right["majority"]


def test_the_size_of_a_block_makes_no_difference(monkeypatch):
    answers = project(per_worker=10).answers
    whole = aggregate(answers).confidence
    monkeypatch.setattr(matrices, "_BLOCK", 50)
    assert aggregate(answers).confidence == pytest.approx(whole, abs=1e-6, nan_ok=True)


def test_class_probabilities_are_those_behind_the_dawid_skene_labels():
    answers = project(per_worker=10, options=3).answers
    table, labels = class_probabilities(answers), aggregate(answers, "dawid-skene")
    assert table.sum(axis=1) == pytest.approx(1)
    assert table.max(axis=1) == pytest.approx(labels.confidence)
