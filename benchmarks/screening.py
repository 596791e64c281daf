"""Whom each screening method excludes and clears: real test takers, real crowds and simulated cheats.

    python -m benchmarks.screening DATA [--seeds N] [--only trial|long|crowds|clickers|films]

DATA holds the folders `tests` and `labels`.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import CHEAT, Dataset, load_all, mean, percent, print_table
from benchmarks.targets import Target, at_most, print_targets
from workers.simulation.crowds import ability_for, make_crowd, simulate_project
from workers.stats.answers import Answers
from workers.stats.policy import CLEARED, METHODS
from workers.stats.screening import screen

Part = Callable[[Path, int], list[Target] | None]

PEOPLE, CHEATS, CAUGHT, SEEDS = 140, 60, 0.88, 20
SIX_RATES = [
    "Honest excluded",
    "Honest cleared",
    "Cheats excluded",
    "Cheats cleared",
    "Honest lost at 88% caught: gold score",
    "The same: `p_fraud`",
]


def outcomes(answers: Answers, cheat: Iterable[bool] | None = None) -> pl.DataFrame:
    """A row per worker, from a screening with default settings."""
    found = screen(answers).workers
    cheat = [name.startswith(CHEAT) for name in found.worker] if cheat is None else list(map(bool, cheat))
    columns = {"worker": list(found.worker), "p_fraud": found.p_fraud, "gold_score": found.gold_accuracy}
    return pl.DataFrame({**columns, "cheat": cheat, "flags": list(found.flags), **found.verdicts})


def generators(seeds: int) -> Iterator[np.random.Generator]:
    return map(np.random.default_rng, range(seeds))


def trial(data: Dataset, rng: np.random.Generator, questions: int) -> pl.DataFrame:
    people = data.sample(rng, PEOPLE, questions)
    return outcomes(people.with_cheats(rng, CHEATS).answers(people.balanced_gold(0.4)))


def honest_lost(run: pl.DataFrame, suspicion: np.ndarray) -> float:
    """At the highest threshold that catches 88% of the cheats."""
    cheat, suspicion = run["cheat"].to_numpy(), np.nan_to_num(suspicion, nan=-1)
    return float(np.mean(suspicion[~cheat] >= np.quantile(suspicion[cheat], 1 - CAUGHT, method="lower")))


def excluded(rows: pl.DataFrame, method: str = "mixture") -> str:
    return percent(rows[method] == "exclude")


def cleared(rows: pl.DataFrame, method: str = "mixture") -> str:
    return percent(rows[method].is_in(CLEARED))


def six_rates(runs: list[pl.DataFrame]) -> list[str]:
    honest, cheats = (pl.concat(runs).filter(cheat=each) for each in (False, True))
    by_gold = [honest_lost(run, -run["gold_score"].to_numpy()) for run in runs]
    by_mixture = [honest_lost(run, run["p_fraud"].to_numpy()) for run in runs]
    return [
        excluded(honest),
        cleared(honest),
        excluded(cheats),
        cleared(cheats),
        *map(percent, (by_gold, by_mixture)),
    ]


def one_hit(folder: Path, seeds: int) -> list[Target]:
    runs = {
        data.name: [trial(data, rng, 20) for rng in generators(seeds)] for data in load_all(folder / "tests")
    }
    rows = []
    for name, found in runs.items():
        honest, cheats = (pl.concat(found).filter(cheat=each) for each in (False, True))
        rows.append([name, *(f"{excluded(honest, each)} / {excluded(cheats, each)}" for each in METHODS)])
    print_table("One HIT: honest excluded / cheats excluded", ["Set", *METHODS], rows)
    print_table("One HIT: mixture", ["Set", *SIX_RATES], ([name, *six_rates(runs[name])] for name in runs))
    lost = max(
        mean([honest_lost(run, run["p_fraud"].to_numpy()) for run in found]) for found in runs.values()
    )
    return [
        at_most("Honest lost at 88% of cheats caught, worst set (the aim is the paper's best)", 0.22, lost)
    ]


def three_hits(folder: Path, seeds: int) -> None:
    simulated = []
    for rng in generators(seeds):
        project = simulate_project(rng, make_crowd(rng, PEOPLE, CHEATS, ability=ability_for(0.72, 4)), 60)
        simulated.append(outcomes(project.answers, ~project.honest))
    data = Dataset.load(folder / "tests" / "medical_admission")
    real = [trial(data, rng, 60) for rng in generators(seeds)]
    rows = [["simulated, 72% right", *six_rates(simulated)], [data.name, *six_rates(real)]]
    print_table("60 questions: mixture", ["Set", *SIX_RATES], rows)


def better_than_chance(data: Dataset, rng: np.random.Generator, shuffles: int = 999) -> list[str]:
    """The workers whose answers beat their own answers shuffled, on the full truth, with p < .01."""
    answers = data.answers(data.truth)
    truth = np.full(len(answers.questions), -1)
    truth[answers.gold[:, 0]] = answers.gold[:, 1]
    known = answers.is_gold[answers.question]
    found = []
    for worker in np.unique(answers.worker[known]):
        rows = known & (answers.worker == worker)
        given, true = answers.label[rows], truth[answers.question[rows]]
        shuffled = (rng.permuted(np.tile(given, (shuffles, 1)), axis=1) == true).sum(axis=1)
        if (1 + np.sum(shuffled >= np.sum(given == true))) / (1 + shuffles) < 0.01:
            found.append(answers.workers[worker])
    return found


def real_crowds(folder: Path, seeds: int) -> None:
    good = {}
    for data in load_all(folder / "labels"):
        names = better_than_chance(data, np.random.default_rng(0))
        runs = [outcomes(data.answers(data.random_gold(rng, 0.1))) for rng in generators(min(seeds, 3))]
        good[data.name] = pl.concat(runs).filter(pl.col("worker").is_in(names))
    good["pooled"] = pl.concat(good.values())
    print_table(
        "Real crowds with 10% gold: workers who are better than chance",
        ["Set", "Workers", "mixture: excluded", "mixture: cleared", "gold: excluded", "gold: cleared"],
        (
            [
                name,
                len(rows) // min(seeds, 3),
                *(rate(rows, m) for m in METHODS[:2] for rate in (excluded, cleared)),
            ]
            for name, rows in good.items()
        ),
    )


def clickers(folder: Path, seeds: int) -> None:
    data, rows = Dataset.load(folder / "labels" / "quiz_science"), []
    people = data.rows["worker"].n_unique()
    for name, count in ("70% of the crowd", round(people * 7 / 3)), ("70% more workers", round(people * 0.7)):
        runs = [
            outcomes(data.with_cheats(rng, count, uniform=True).answers(data.random_gold(rng, 0.1)))
            for rng in generators(seeds)
        ]
        rows.append([name, *six_rates(runs)[:4]])
    print_table("quiz_science with random clickers and 10% gold", ["Clickers", *SIX_RATES[:4]], rows)


def films(folder: Path, seeds: int) -> None:
    """The paper's Example 1: 30 honest workers with 2% to 18% errors, and 10 who always answer PG."""
    truth = {f"film {i}": "PG-13" if i < 12 else "PG" for i in range(120)}
    other, rows = {"PG": "PG-13", "PG-13": "PG"}, []
    for share in 0.1, 0.4:
        runs = []
        for rng in generators(seeds):
            cells = [(film, f"{CHEAT}{i}", "PG") for i in range(10) for film in truth]
            for i, errors in enumerate(np.linspace(0.02, 0.18, 30)):
                cells += [
                    (film, f"w{i}", other[key] if rng.random() < errors else key)
                    for film, key in truth.items()
                ]
            data = Dataset.of(
                "films", pl.DataFrame(cells, schema=["task", "worker", "label"], orient="row"), truth
            )
            runs.append(outcomes(data.answers(data.random_gold(rng, share))))
        honest, cheats = (pl.concat(runs).filter(cheat=each) for each in (False, True))
        rows.append(
            [f"{share:.0%}", *(f"{excluded(honest, each)} / {excluded(cheats, each)}" for each in METHODS)]
        )
    print_table("Example 1: honest excluded / always-PG excluded", ["Gold", *METHODS], rows)


def run_parts(parts: dict[str, Part], folder: Path, seeds: int) -> list[Target]:
    return [target for part in parts.values() for target in part(folder, seeds) or []]


def run(description: str | None, parts: dict[str, Part], seeds: int) -> None:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    arguments = parser.parse_args()
    print_targets(run_parts({name: parts[name] for name in arguments.only}, arguments.data, arguments.seeds))


PARTS = {"trial": one_hit, "long": three_hits, "crowds": real_crowds, "clickers": clickers, "films": films}

if __name__ == "__main__":
    run(__doc__, PARTS, SEEDS)
