"""A large project is worked on in parts and on several threads, which must change nothing."""

from dataclasses import replace

import numpy as np
import pytest

from workers.simulation.crowds import make_crowd, simulate_project
from workers.stats import cores, dawid_skene
from workers.stats.aggregation import aggregate
from workers.stats.answers import Answers
from workers.stats.choices import Choices
from workers.stats.mixture import blocks, crowd, evidence, fit, rings, verdicts, votes
from workers.stats.screening import screen


def project(options, *, uneven=False):
    """With times, a ring of six, and gold that accepts two answers. `uneven` questions differ in options."""
    rng = np.random.default_rng(options)
    made = simulate_project(rng, make_crowd(rng, 50, 15), 400, per_worker=60, options=options).answers
    rows = [
        (made.questions[q], made.workers[w], made.labels[x])
        for q, w, x in zip(made.question, made.worker, made.label, strict=True)
    ]
    key = {name: rng.choice(made.labels) for name in rng.choice(made.questions, 40, replace=False)}
    rows += [(name, f"ring {i}", label) for i in range(6) for name, label in key.items()]
    gold = {made.questions[q]: [made.labels[x]] for q, x in made.gold}
    gold[min(gold)] = made.labels[:2]
    offered = {name: [*made.labels, "other"] for name in made.questions[::3]} if uneven else None
    times = rng.random((2, len(rows)))
    return Answers.from_columns(
        *zip(*rows, strict=True), gold=gold, options=offered, seconds=times[0], submitted_at=times[1]
    )


@pytest.mark.parametrize(("options", "uneven"), [(2, False), (4, False), (4, True), (40, False)])
def test_parts_and_threads_give_the_results_of_the_whole(monkeypatch, options, uneven):
    answers = project(options, uneven=uneven)
    with monkeypatch.context() as plain:
        plain.setattr(Choices, "_width", 0)
        plain.setattr(Choices, "_complete", False)
        plain.setattr(evidence, "_SIFTED_FROM", 10**9)
        whole = screen(answers)
    for module, name, small in [
        (cores, "SHARED_FROM", 1),
        (votes, "PART", 1_000),
        (blocks, "SIZE", 300),
        (rings, "_ROWS_AT_A_TIME", 100),
        *((each, "WORKERS_AT_A_TIME", 7) for each in (crowd, fit, verdicts)),
    ]:
        monkeypatch.setattr(module, name, small)
    parted = screen(answers)

    assert whole.workers.ring.any()
    assert (parted.workers.verdict, parted.workers.flags) == (whole.workers.verdict, whole.workers.flags)
    assert (parted.labels.label, parted.questions.flags) == (whole.labels.label, whole.questions.flags)
    assert parted.workers.p_fraud == pytest.approx(whole.workers.p_fraud, abs=1e-3)
    assert parted.labels.confidence == pytest.approx(whole.labels.confidence, abs=1e-3, nan_ok=True)


def test_aggregation_takes_a_shorter_way_to_a_screenings_labels():
    answers = project(4)
    for each in answers, replace(answers, gold=answers.gold[:0]):
        screening, labels = screen(each), aggregate(each)
        assert "exclude" in screening.workers.verdict
        assert labels.label == screening.labels.label
        assert np.array_equal(labels.confidence, screening.labels.confidence, equal_nan=True)


@pytest.mark.parametrize("uneven", [False, True])
def test_whole_confusion_matrices_give_what_their_used_entries_do(uneven):
    answers = project(4, uneven=uneven)
    choices = Choices.from_answers(answers)
    whole = dawid_skene.dawid_skene(answers, choices)
    sparse = dawid_skene.dawid_skene(answers, replace(choices, shared=False))
    assert choices.shared
    assert whole == pytest.approx(sparse, abs=1e-9)
