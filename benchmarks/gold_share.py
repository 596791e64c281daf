"""The paper's experiments on how much gold to use, and how hard. Real test takers, simulated cheats.

    python -m benchmarks.gold_share DATA [--seeds N] [--charts FOLDER]

DATA holds the folder `tests`.
"""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.charts import save
from benchmarks.datasets import Dataset, load_all, print_table
from benchmarks.screening import CHEATS, PEOPLE, generators, outcomes
from workers.report.glossary import METHOD_TERMS
from workers.report.style import Palette
from workers.stats.policy import CLEARED, METHODS

QUESTIONS = 20
USUAL_SHARE = 0.4

RATES: dict[str, tuple[bool, list[str]]] = {
    "Honest excluded": (False, ["exclude"]),
    "Cheats excluded": (True, ["exclude"]),
    "Cheats cleared": (True, list(CLEARED)),
}
"""Whether each rate is of cheats, and the verdicts that it counts."""

ChooseGold = Callable[[Dataset], list[str]]


def end_of_scale(people: Dataset, *, hardest: bool) -> list[str]:
    ranked = sorted(people.miss_rates, key=people.miss_rates.__getitem__, reverse=hardest)
    return ranked[: round(USUAL_SHARE * len(ranked))]


SHARES: dict[str, ChooseGold] = {
    f"{share}%": partial(Dataset.balanced_gold, share=share / 100) for share in range(20, 81, 10)
}
SETS: dict[str, ChooseGold] = {
    "easy": partial(end_of_scale, hardest=False),
    "balanced": partial(Dataset.balanced_gold, share=USUAL_SHARE),
    "hard": partial(end_of_scale, hardest=True),
}


def experiment(
    tests: list[Dataset], designs: Mapping[str, ChooseGold], seeds: int
) -> dict[str, pl.DataFrame]:
    """Each rate, with a row per design and a column per method. Every design sees the same answers."""
    runs = []
    for data in tests:
        for rng in generators(seeds):
            people = data.sample(rng, PEOPLE, QUESTIONS)
            crowd = people.with_cheats(rng, CHEATS)
            for name, choose in designs.items():
                runs.append(outcomes(crowd.answers(choose(people))).with_columns(design=pl.lit(name)))
    workers = pl.concat(runs)
    return {
        rate: workers.filter(cheat=cheat)
        .group_by("design", maintain_order=True)
        .agg(pl.col(METHODS).is_in(counted).mean())
        for rate, (cheat, counted) in RATES.items()
    }


def draw(
    figure: Figure, palette: Palette, rates: Mapping[str, pl.DataFrame], axis: str, *, bars: bool
) -> None:
    margins = {"left": 0.06, "right": 0.99, "top": 0.8, "bottom": 0.15, "wspace": 0.08}
    panels = figure.subplots(1, len(rates), sharey=True, gridspec_kw=margins)
    for axes, (title, table) in zip(panels, rates.items(), strict=True):
        places = range(len(table))
        for number, method in enumerate(METHODS):
            if bars:
                axes.bar([place + 0.16 * (number - 2) for place in places], table[method], width=0.15)
            else:
                axes.plot(
                    places,
                    table[method],
                    marker="o",
                    markersize=4,
                    linewidth=2 if number else 3.5,
                    clip_on=False,
                )
        axes.set(title=title, ylim=(0, 1), xticks=places, xticklabels=table["design"])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.text(0.525, 0.02, axis, ha="center", color=palette.muted)
    figure.legend([METHOD_TERMS[method].name for method in METHODS], loc="upper center", ncols=len(METHODS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--charts", type=Path, default=Path("docs/benchmarks"))
    arguments = parser.parse_args()

    # On a shorter test, 20% gold is fewer answers than the published methods need for any verdict.
    tests = [
        data
        for data in load_all(arguments.data / "tests")
        if data.rows["worker"].unique_counts().to_numpy().max() >= QUESTIONS
    ]
    print("Sets:", ", ".join(data.name for data in tests))
    for name, designs, axis in [
        ("gold-share", SHARES, f"Share of gold among {QUESTIONS} questions"),
        ("gold-difficulty", SETS, f"Which {USUAL_SHARE:.0%} of the questions are gold"),
    ]:
        rates = experiment(tests, designs, arguments.seeds)
        rows = [
            [
                design,
                *(
                    " / ".join(f"{100 * table[method][row]:.1f}" for table in rates.values())
                    for method in METHODS
                ),
            ]
            for row, design in enumerate(designs)
        ]
        print_table(f"{axis}: {' / '.join(rates).lower()}, in percent", ["Gold", *METHODS], rows)
        save(
            arguments.charts / name,
            partial(draw, rates=rates, axis=axis, bars=designs is SETS),
            axis,
            (900, 360),
        )


if __name__ == "__main__":
    main()
