"""Automatic enforcement after every HIT: who is ever excluded, in simulated crowds and in real ones."""

import argparse
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.datasets import CHEAT, Dataset, load_all, percent, print_table
from workers.simulation.marketplace import run
from workers.simulation.routed import Routed
from workers.simulation.scenarios import Project, Scenario, World
from workers.stats.answers import Answers, Codes, Floats, Mask
from workers.stats.routing.policy import RoutingPolicy

HITS, HIT_SIZE = 50, 20
BASE = Scenario(questions=25_000, workers=100, at_once=50)
"""More work than the crowd can finish in 50 HITs each."""
CROWDS = {
    "72% right": BASE,
    "59% right": replace(BASE, honest_accuracy=0.59),
    "72%, two options": replace(BASE, options=2),
    "20 gold": replace(BASE, gold=20),
} | {twist: replace(BASE, twist=twist) for twist in ("distractors", "skewed", "ring", "sleepers")}
CLEARLY_Z = 3.0
REPLAY_GOLD = 0.1


@dataclass(frozen=True)
class Careers:
    """One entry per worker."""

    cheat: Mask
    excluded: Mask
    hits: Codes

    @classmethod
    def of(cls, setup: Routed, cheat: Mask, hits: Codes) -> "Careers":
        return cls(cheat, np.isin(np.arange(len(cheat)), list(setup.excluded)), hits)

    @classmethod
    def joined(cls, parts: Iterable["Careers"]) -> "Careers":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))

    def excluded_of(self, who: Mask) -> str:
        marks = self.excluded[who]
        return f"{marks.sum()} of {len(marks):,} ({percent(marks)})" if len(marks) else "-"

    def cheats_last(self) -> str:
        hits = self.hits[self.cheat & self.excluded]
        return f"{np.median(hits):.0f}, {hits.mean():.1f}, {np.quantile(hits, 0.9):.0f}" if len(hits) else "-"


def simulated(scenario: Scenario, seed: int) -> Careers:
    world, rng = World(scenario, seed), np.random.default_rng([seed, 1])
    world.stay[:] = HITS
    setup = Routed(world.project, rng, RoutingPolicy())
    run(world, setup, rng)
    return Careers.of(setup, world.is_cheat, world.hits)


def key_of(answers: Answers) -> Codes:
    key = np.full(len(answers.questions), -1)
    key[answers.gold[:, 0]] = answers.gold[:, 1]
    return key


def replayed(answers: Answers, rng: np.random.Generator) -> Careers:
    """Each worker's answers in random order, 20 at a time, with everyone's HITs shuffled together."""
    key = key_of(answers)
    setup = Routed(Project(len(answers.labels), key, np.full(len(key), np.nan), []), rng, RoutingPolicy())
    workers = np.arange(len(answers.workers))
    rows = [rng.permutation(np.flatnonzero(answers.worker == each))[: HITS * HIT_SIZE] for each in workers]
    hits = np.zeros_like(workers)
    for worker in rng.permutation(workers.repeat([-(-len(each) // HIT_SIZE) for each in rows])).tolist():
        if worker not in setup.excluded:
            hit = rows[worker][hits[worker] * HIT_SIZE :][:HIT_SIZE]
            hits[worker] += 1
            setup.submit(worker, answers.question[hit], answers.label[hit])
    setup.catch_up()
    return Careers.of(setup, np.char.startswith(answers.workers, CHEAT), hits)


def lead_over_chance(marked: Answers) -> Floats:
    """Per worker: right answers less those expected of the same answers shuffled, in standard errors."""
    key = key_of(marked)
    known = key[marked.question] >= 0
    shape = len(marked.workers), len(marked.labels)
    chosen, true = np.zeros(shape), np.zeros(shape)
    np.add.at(chosen, (marked.worker[known], marked.label[known]), 1)
    np.add.at(true, (marked.worker[known], key[marked.question[known]]), 1)
    count = np.maximum(chosen.sum(axis=1), 1)
    chance = (chosen * true).sum(axis=1) / count**2
    right = np.bincount(marked.worker, marked.right, shape[0])
    return (right - count * chance) / np.sqrt(np.maximum(count * chance * (1 - chance), 1e-9))


def simulated_table(runs: int) -> None:
    found = {}
    for title, scenario in CROWDS.items():
        seeds = range(1000, 1000 + (runs if scenario == BASE else max(runs // 3, 1)))
        found[title] = Careers.joined(simulated(scenario, seed) for seed in seeds)
    found["all"] = Careers.joined(found.values())
    rows = [
        [title, each.excluded_of(~each.cheat), each.excluded_of(each.cheat), each.cheats_last()]
        for title, each in found.items()
    ]
    header = ["Crowd", "Honest ever excluded", "Cheats excluded", "Their HITs: median, mean, 90th percentile"]
    print_table(f"Simulated workers who stay for {HITS} HITs", header, rows)


def real_table(datasets: list[Dataset]) -> None:
    found, leads = {}, {}
    for dataset in datasets:
        rng = np.random.default_rng(0)
        gold = dataset.random_gold(rng, REPLAY_GOLD)
        # Cheats choose among all the labels: those chosen on a question would give its answer away.
        labels = sorted(dataset.rows["label"].unique())
        offered = replace(dataset, options=dict.fromkeys(dataset.options, labels))
        crowd = offered.with_cheats(rng, max(5, dataset.rows["worker"].n_unique() // 10))
        found[dataset.name] = replayed(crowd.answers(gold), rng)
        leads[dataset.name] = lead_over_chance(crowd.answers(dataset.truth))
    found["all"], leads["all"] = Careers.joined(found.values()), np.concatenate(list(leads.values()))
    rows = [
        [
            title,
            each.excluded_of(~each.cheat & (leads[title] >= CLEARLY_Z)),
            each.excluded_of(~each.cheat),
            each.excluded_of(each.cheat & (each.excluded | (each.hits >= 5))),
            each.cheats_last(),
        ]
        for title, each in found.items()
    ]
    header = ["Set", "Clearly better than chance", "All real workers", "Added cheats", "Their HITs"]
    print_table(f"Real crowds replayed {HIT_SIZE} answers at a time: ever excluded", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, nargs="?", help="a folder of labelled sets to replay")
    parser.add_argument("--runs", type=int, default=6, help="simulated projects; 0 for none")
    arguments = parser.parse_args()
    if arguments.runs:
        simulated_table(arguments.runs)
    if arguments.labels:
        real_table(load_all(arguments.labels))


if __name__ == "__main__":
    main()
