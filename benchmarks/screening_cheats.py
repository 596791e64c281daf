"""Cheats that gold misses, and wrong keys, simulated and mixed into real test takers.

python -m benchmarks.screening_cheats DATA [--seeds N] [--only PART ...]
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import CHEAT, Dataset, draw, load_all, mean, percent, print_table
from benchmarks.screening import PEOPLE, cleared, excluded, generators, outcomes, run
from benchmarks.targets import Target, at_least, at_most
from workers.stats.policy import CLEARED
from workers.stats.screening import screen

DENSE = ("fims", "icar16", "medical_admission", "sat12")


def flagged(rows: pl.DataFrame, flag: str) -> str:
    return percent(rows["flags"].str.contains(flag))


def sides(runs: list[pl.DataFrame]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The cheats, and everyone else."""
    return pl.concat(runs).filter(cheat=True), pl.concat(runs).filter(cheat=False)


def any_option(data: Dataset, rng: np.random.Generator, task: str) -> str:
    return data.options[task][rng.integers(len(data.options[task]))]


def with_ring(people: Dataset, rng: np.random.Generator, size: int, *, copied: bool, noise: float) -> Dataset:
    """The accounts share one person's answers or a random key, and depart from it at the rate `noise`."""
    key = {task: any_option(people, rng, task) for task in sorted(people.rows["task"].unique())}
    if copied:
        source = pl.col("worker") == draw(rng, people.rows["worker"].unique(), 1)[0]
        key |= dict(people.rows.filter(source).select("task", "label").iter_rows())
        people = replace(people, rows=people.rows.filter(~source))
    return people.with_rows(
        [
            (task, f"{CHEAT}{i}", any_option(people, rng, task) if rng.random() < noise else label)
            for i in range(size)
            for task, label in key.items()
        ]
    )


def rings(folder: Path, seeds: int) -> list[Target]:
    small, large, eights, majorities = [], [], [], []
    for data in (Dataset.load(folder / "tests" / name) for name in DENSE):

        def trial(
            size: int, copied: bool, noise: float, data: Dataset = data
        ) -> tuple[pl.DataFrame, pl.DataFrame]:
            runs = []
            for rng in generators(seeds):
                people = data.sample(rng, PEOPLE, 32)
                crowd = with_ring(people, rng, size, copied=copied, noise=noise)
                runs.append(outcomes(crowd.answers(people.balanced_gold(0.4))))
            return sides(runs)

        found = [trial(8, copied, noise) for copied in (False, True) for noise in (0.0, 0.1)]
        eights += found[::2]
        small.append(
            [data.name, *(f"{flagged(ring, 'copying')} / {flagged(rest, 'copying')}" for ring, rest in found)]
        )
        found = [trial(round(1.5 * PEOPLE), False, noise) for noise in (0.0, 0.1)]
        majorities += found
        large.append(
            [data.name, *(f"{excluded(rest)} / {cleared(rest)} / {cleared(ring)}" for ring, rest in found)]
        )
    keys = ["Random key", "With 10% noise", "One person's answers", "With 10% noise"]
    print_table("A ring of 8: members flagged / others flagged", ["Set", *keys], small)
    print_table("A ring of 60%: people excluded / people cleared / ring cleared", ["Set", *keys[:2]], large)
    members, others = np.array(
        [[mean(side["flags"].str.contains("copying")) for side in each] for each in eights]
    ).T
    wronged = max(mean(rest["mixture"] == "exclude") for _, rest in majorities)
    passed = max(mean(ring["mixture"].is_in(CLEARED)) for ring, _ in majorities)
    return [
        at_least("Ring of 8 on a random key: members flagged, worst set", 7 / 8, members[::2].min()),
        at_least("Ring of 8 copying one person: members flagged, worst set", 7 / 8, members[1::2].min()),
        at_most("Ring of 8: others flagged, worst set", 0.02, others.max()),
        at_most("Ring of 60%: real people excluded, worst set", 0.1, wronged),
        at_most("Ring of 60%: members cleared, worst set", 0.1, passed),
    ]


def sleepers(folder: Path, seeds: int) -> list[Target]:
    """20 of the people answer 40 questions as they really did, and the rest at random."""
    data, rows = Dataset.load(folder / "tests" / "medical_admission"), []
    for after in 20, 40, 60:
        runs = []
        for rng in generators(seeds):
            people = data.sample(rng, PEOPLE, 40 + after)
            turned = set(draw(rng, people.rows["worker"].unique(), 20))
            times = {task: time for time, task in enumerate(draw(rng, people.rows["task"].unique(), 100))}
            cells = [
                (
                    task,
                    name,
                    any_option(data, rng, task) if name in turned and times[task] >= 40 else label,
                    times[task],
                )
                for task, name, label in people.rows.select("task", "worker", "label").iter_rows()
            ]
            crowd = replace(
                people, rows=pl.DataFrame(cells, ["task", "worker", "label", "submitted_at"], orient="row")
            )
            answers = crowd.answers(people.balanced_gold(0.4))
            runs.append(outcomes(answers, [name in turned for name in answers.workers]))
        asleep, rest = sides(runs)
        rows.append(
            [after, cleared(asleep), excluded(asleep), flagged(asleep, "sleeper"), flagged(rest, "sleeper")]
        )
    header = ["Answers since turning", "Still cleared", "Excluded", "Flagged", "Others flagged"]
    print_table("Sleepers in medical_admission", header, rows)
    return [
        at_least(
            f"Sleepers excluded {after} answers after turning", 0.9, mean(asleep["mixture"] == "exclude")
        )
    ]


def leaks(folder: Path, seeds: int) -> None:
    """10 accounts know the gold and answer the rest at random."""
    rows = []
    for name, questions in ("sat12", 20), ("sat12", 32), ("medical_admission", 60):
        data, runs = Dataset.load(folder / "tests" / name), []
        for rng in generators(seeds):
            people = data.sample(rng, PEOPLE, questions)
            gold = people.balanced_gold(0.4)
            cells = [
                (task, f"{CHEAT}{i}", data.truth[task] if task in gold else any_option(data, rng, task))
                for i in range(10)
                for task in people.miss_rates
            ]
            runs.append(outcomes(people.with_rows(cells).answers(gold)))
        cheats, rest = sides(runs)
        rows.append(
            [name, questions, flagged(cheats, "gold_leak"), cleared(cheats), flagged(rest, "gold_leak")]
        )
    print_table("Leaked gold", ["Set", "Questions", "Flagged", "Still cleared", "Others flagged"], rows)


def keys(folder: Path, seeds: int) -> list[Target]:
    """One gold question gets a wrong key, at random."""
    rows, planted, suspected = [], [], {}
    for data in (Dataset.load(folder / "tests" / name) for name in DENSE):
        found, mended, others = [], [], []
        for rng in generators(seeds):
            people = data.sample(rng, PEOPLE, 32)
            gold = people.balanced_gold(0.4)
            (task,) = draw(rng, gold, 1)
            (wrong,) = draw(rng, set(data.options[task]) - {data.truth[task]}, 1)
            questions = screen(replace(people, truth=data.truth | {task: wrong}).answers(gold)).questions
            likely = dict(zip(questions.question, questions.likely_label, strict=True))
            found.append(likely[task] != "")
            mended.append(likely[task] == data.truth[task])
            others += [likely[each] != "" for each in gold if each != task]
        whole = screen(data.answers(data.truth)).questions
        suspects = [
            f"{q} (likely {label})"
            for q, label in zip(whole.question, whole.likely_label, strict=True)
            if label
        ]
        planted += found
        suspected[data.name] = dict(zip(whole.question, whole.likely_label, strict=True))
        rows.append([data.name, *map(percent, (found, mended, others)), ", ".join(suspects) or "none"])
    header = [
        "Set",
        "Found",
        "With the right answer",
        "Other keys flagged",
        "Suspect in the whole set as published",
    ]
    print_table("A planted wrong key", header, rows)
    likely = suspected["sat12"]["Item.32"]
    said = f"suspect, likely {likely}" if likely else "not suspect"
    return [
        Target(
            "A planted wrong key is found",
            "usually",
            percent(planted),
            "met" if mean(planted) > 0.5 else "missed",
        ),
        Target(
            "Item 32 of `sat12`, which its manual suspects", "suspect", said, "met" if likely else "missed"
        ),
    ]


def hurried(folder: Path, seeds: int) -> None:
    data = Dataset.load(folder / "tests" / "mars_matrices")
    answers = data.answers(data.balanced_gold(0.4))
    found = sides([outcomes(answers, [name in data.guessers for name in answers.workers])])
    rows = [
        [name, len(each), flagged(each, "too_fast"), excluded(each), cleared(each)]
        for name, each in zip(("rapid guessers", "others"), found, strict=True)
    ]
    print_table(
        "mars_matrices, with times", ["Workers", "Count", "Flagged too fast", "Excluded", "Cleared"], rows
    )


def false_alarms(folder: Path, seeds: int) -> None:
    """Nothing is planted. Some of these workers may really have shared answers."""
    rng = np.random.default_rng(0)
    runs = {
        each.name: outcomes(each.answers(each.random_gold(rng, 0.1))) for each in load_all(folder / "labels")
    }
    runs |= {
        each.name: outcomes(each.answers(each.balanced_gold(0.4))) for each in load_all(folder / "tests")
    }
    flags = ["copying", "gold_leak", "contrary", "lucky_guessing", "careless"]
    rows = ([name, len(found), *(flagged(found, each) for each in flags)] for name, found in runs.items())
    print_table("Flags on the sets as they are", ["Set", "Workers", *flags], rows)


SEEDS = 10
PARTS = {
    "rings": rings,
    "sleepers": sleepers,
    "leaks": leaks,
    "keys": keys,
    "times": hurried,
    "real": false_alarms,
}

if __name__ == "__main__":
    run(__doc__, PARTS, SEEDS)
