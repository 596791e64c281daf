"""Routing on simulated crowds: cost against two baselines, redirection, and a project short of gold."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from operator import add
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.datasets import percent, print_table
from workers.report.style import Palette, render
from workers.simulation.baselines import CONVENTIONAL, STRONG, Baseline
from workers.simulation.comparison import simulate
from workers.simulation.outcome import Outcome
from workers.simulation.scenarios import TWISTS, Scenario
from workers.stats.routing.policy import RoutingPolicy

FIRST_SEED = 1000
"""The ranking of questions was tuned on lower seeds."""
BASE = Scenario(questions=3000)
OURS = RoutingPolicy()
SETUPS: dict[str, RoutingPolicy | Baseline] = {
    "crowdqc": OURS,
    "conventional": CONVENTIONAL,
    "strong": STRONG,
}
FLOOR = 0.82
MORE_RUNS = 4
"""How many times the runs go into a headline figure."""
CROWDS = {
    "72% right": BASE,
    "80% right": replace(BASE, honest_accuracy=0.80),
    "59% right": replace(BASE, honest_accuracy=0.59, workers=10_000),
    "72%, hints at .7": replace(BASE, hint_correlation=0.7),
    "72%, workers stay 3 HITs": replace(BASE, stay=3, workers=10_000),
    "72%, workers stay 30 HITs": replace(BASE, stay=30, gold=600),
    "80%, two options": replace(BASE, honest_accuracy=0.80, options=2),
} | {twist: replace(BASE, twist=twist) for twist in TWISTS if twist != "none"}


@cache
def one_run(scenario: Scenario, way: RoutingPolicy | Baseline, run: int) -> Outcome:
    return simulate(scenario, way, [FIRST_SEED + run])


def measure(scenario: Scenario, way: RoutingPolicy | Baseline, runs: int) -> Outcome:
    """Baselines are quick, so they get three times the runs."""
    count = runs * 3 if isinstance(way, Baseline) else runs
    return reduce(add, (one_run(scenario, way, run) for run in range(count)))


def strong_curve(scenario: Scenario, runs: int) -> list[Outcome]:
    ways = (replace(STRONG.policy, target_confidence=each) for each in (0.8, 0.9, 0.96, 0.99, 0.998))
    return [measure(scenario, replace(STRONG, policy=policy), runs) for policy in ways]


def cost_at(accuracy: float, curve: Sequence[Outcome]) -> str:
    reached, costs = np.maximum.accumulate([each.accuracy for each in curve]), [each.cost for each in curve]
    if accuracy < reached[0]:
        return f"under {costs[0]:.2f}"
    return f"{np.interp(accuracy, reached, costs):.2f}" if accuracy <= reached[-1] else "not reached"


def headline(runs: int) -> None:
    rows = []
    variants: dict[str, RoutingPolicy | Baseline] = {
        "crowdqc, success floor 60%": replace(OURS, success_floor=0.6),
        "conventional, excluded workers' votes kept": replace(CONVENTIONAL, replaces_votes=False),
    }
    for title, way in (SETUPS | variants).items():
        found = measure(BASE, way, runs * MORE_RUNS if title in SETUPS else runs)
        workers = (found.honest + found.cheats) * BASE.questions / found.questions
        error = np.sqrt(found.accuracy * (1 - found.accuracy) / found.questions)
        rows.append(
            [
                title,
                f"{percent(found.accuracy)} ± {100 * error:.1f}",
                f"{found.cost:.2f}",
                f"{found.cost / measure(BASE, CONVENTIONAL, runs * MORE_RUNS).cost:.2f}",
                percent(found.honest_kept),
                f"{workers:.0f}",
            ]
        )
    header = ["Set-up", "Labels right", "Paid per label", "Ratio", "Honest kept", "Workers used"]
    print_table("Cost, with honest workers 72% right", header, rows)


def crowds(runs: int) -> None:
    rows = []
    for title, scenario in CROWDS.items():
        count = runs * MORE_RUNS if scenario == BASE else runs
        ours, usual, strong = (measure(scenario, way, count) for way in SETUPS.values())
        rows.append(
            [
                title,
                *(f"{percent(each.accuracy)}, {each.cost:.2f}" for each in (ours, usual)),
                f"{ours.cost / usual.cost:.2f}",
                f"{percent(strong.accuracy)}, {strong.cost:.2f}",
                cost_at(ours.accuracy, strong_curve(scenario, runs)),
                " / ".join(f"{each.honest_kept:.0%}" for each in (ours, usual, strong)),
            ]
        )
    header = ["Crowd", "crowdqc", "Conventional", "Ratio", "Strong", "Strong at our accuracy", "Honest kept"]
    print_table("Labels right and paid answers per label, by crowd", header, rows)


def redirection(runs: int) -> None:
    hints, groups = replace(BASE, hint_correlation=0.7), replace(BASE, group_correlation=0.7)
    rows = []
    for title, scenario, floor in (
        ("hints at .7", hints, FLOOR),
        ("hints at .7", hints, 0.75),
        ("hints at .7", hints, 0.0),
        ("ten groups at .7", groups, FLOOR),
        ("none", BASE, FLOOR),
        ("none", BASE, 0.0),
        ("hints at .7, crowd 59% right", replace(hints, honest_accuracy=0.59), FLOOR),
    ):
        count = runs * MORE_RUNS if (scenario, floor) == (hints, FLOOR) else runs
        found = measure(scenario, replace(OURS, success_floor=floor), count)
        rows.append(
            [
                title,
                f"{floor:.0%}" if floor else "none",
                percent(found.redirected_accuracy) if found.redirected else "-",
                percent(found.share_turned_away),
                f"{found.redirected_answers / max(found.redirected, 1):.0f}",
                f"{found.redirected}",
                f"{percent(found.accuracy)}, {found.cost:.2f}",
            ]
        )
    header = ["Clues", "Floor", "Right", "Requests turned away", "Answers each", "Workers", "Labels, cost"]
    print_table("Redirected workers on their non-gold questions", header, rows)


def scarce_gold(runs: int) -> None:
    scenario = Scenario(questions=10_000, gold=20, workers=400, at_once=400, stay=30)
    rows = []
    for title, way in SETUPS.items():
        found = one_run(scenario, way, 0)
        shares = (found.accuracy, found.honest_kept, found.cheats_caught)
        rows.append(
            [title, found.honest + found.cheats, found.left_open, f"{found.cost:.2f}", *map(percent, shares)]
        )
    header = [
        "Set-up",
        "Workers",
        "Left open",
        "Paid per label",
        "Labels right",
        "Honest kept",
        "Cheats excluded",
    ]
    print_table("400 workers, 10,000 questions and 20 gold", header, rows)


def draw_curves(runs: int, figure: Figure, palette: Palette) -> None:
    figure.set_layout_engine("constrained")
    axes = figure.subplots()
    targets = (0.8, OURS.target_confidence, 0.96, 0.99)
    overlaps = (replace(CONVENTIONAL.policy, min_overlap=each, max_overlap=each) for each in (2, 3, 5, 7))
    for title, curve in {
        "crowdqc": [measure(BASE, replace(OURS, target_confidence=each), runs) for each in targets],
        "strong": strong_curve(BASE, runs),
        "conventional": [measure(BASE, replace(CONVENTIONAL, policy=each), runs) for each in overlaps],
    }.items():
        kept = np.mean([each.honest_kept for each in curve])
        points = [each.cost for each in curve], [each.accuracy for each in curve]
        axes.plot(*points, marker="o", label=f"{title}: keeps {kept:.0%} of honest workers")
    axes.set(title="Labels right", xlabel="Paid answers per label", ylim=(0.90, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(loc="lower right")


def main() -> None:
    parts = {each.__name__: each for each in (headline, redirection, scarce_gold, crowds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=list(parts))
    parser.add_argument("--runs", type=int, default=2, help="projects for each figure")
    parser.add_argument("--chart", type=Path, metavar="SVG")
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](arguments.runs)
    if arguments.chart:
        title = "Labels right against paid answers, as the target confidence or the overlap rises"
        arguments.chart.write_text(render(partial(draw_curves, arguments.runs), "light", title), "utf-8")


if __name__ == "__main__":
    main()
