"""Accuracy and calibration of the aggregated labels, on real crowds and on simulated ones.

python -m benchmarks.screening_labels DATA [--seeds N]
"""

from pathlib import Path

import numpy as np

from benchmarks.datasets import Dataset, load_all, print_table
from benchmarks.screening import generators, run
from workers.simulation.crowds import ability_for, make_crowd, simulate_project
from workers.stats.aggregation import aggregate
from workers.stats.results import LabelTable


def score(labels: LabelTable, truth: dict[str, str]) -> tuple[float, float]:
    """Accuracy, and the expected calibration error over ten equal bands of confidence."""
    rows = [i for i, name in enumerate(labels.question) if name in truth and labels.label[i]]
    right = np.array([labels.label[i] == truth[labels.question[i]] for i in rows])
    confidence = labels.confidence[rows]
    gaps = np.bincount((10 * confidence).astype(int).clip(max=9), right - confidence)
    return float(right.mean()), float(np.abs(gaps).sum() / len(rows))


def with_gold(data: Dataset, rng: np.random.Generator) -> tuple[float, float]:
    gold = set(data.random_gold(rng, 0.1))
    return score(
        aggregate(data.answers(gold)), {name: key for name, key in data.truth.items() if name not in gold}
    )


def real(folder: Path, seeds: int) -> None:
    table = {}
    for data in load_all(folder / "labels"):
        answers = data.answers()
        found = [
            score(aggregate(answers, each), data.truth) for each in ("majority", "dawid-skene", "default")
        ]
        found.append(np.mean([with_gold(data, rng) for rng in generators(seeds)], axis=0))
        table[data.name] = np.array(found).T.ravel()
    table["mean"] = np.mean(list(table.values()), axis=0)
    methods = ["majority", "dawid-skene", "default", "default, 10% gold"]
    for title, columns in ("Accuracy", slice(4)), ("Calibration error", slice(4, None)):
        rows = ([name, *(f"{each:.3f}" for each in values[columns])] for name, values in table.items())
        print_table(f"{title} on real crowds", ["Set", *methods], rows)


def simulated(folder: Path, seeds: int) -> None:
    """Independent errors: 70 honest workers who average 72%, 30 cheats, and four votes a question."""
    rows = []
    for share in 0.0, 0.1:
        found = []
        for rng in generators(seeds):
            crowd = make_crowd(rng, 70, 30, ability=ability_for(0.72, 4))
            project = simulate_project(rng, crowd, 2000, per_worker=80, gold_share=share)
            answers = project.answers
            truth = {
                q: key
                for q, key, gold in zip(answers.questions, project.truth, answers.is_gold, strict=True)
                if not gold
            }
            found.append(
                [score(aggregate(answers, each), truth) for each in ("majority", "dawid-skene", "default")]
            )
        rows.append(
            [f"{share:.0%}", *(f"{right:.3f} / {error:.3f}" for right, error in np.mean(found, axis=0))]
        )
    print_table(
        "Simulated: accuracy / calibration error", ["Gold", "majority", "dawid-skene", "default"], rows
    )


PARTS, SEEDS = {"real": real, "simulated": simulated}, 3

if __name__ == "__main__":
    run(__doc__, PARTS, SEEDS)
