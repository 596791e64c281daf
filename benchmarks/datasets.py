"""Public sets of answers with their truth: a folder each, holding `answers.csv` and `truth.csv`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from workers.simulation.crowds import make_crowd, spread_evenly
from workers.stats.answers import Answers

CHEAT = "cheat-"
"""Starts the name of every simulated cheat."""


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: pl.DataFrame
    """`task`, `worker` and `label`, as text, and perhaps `seconds` and `submitted_at`."""
    truth: dict[str, str]
    options: dict[str, list[str]]
    """The labels seen on each question in the whole set."""
    guessers: frozenset[str] = frozenset()
    """Workers whom the set's authors found not to be trying."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        def read(name: str) -> pl.DataFrame:
            return pl.read_csv(folder / f"{name}.csv", infer_schema=False)

        marked = read("workers").filter(honest="0")["worker"] if (folder / "workers.csv").exists() else ()
        truth = dict(read("truth").select("task", "label").iter_rows())
        return cls.of(folder.name, read("answers").drop_nulls("label"), truth, frozenset(marked))

    @classmethod
    def of(
        cls, name: str, rows: pl.DataFrame, truth: dict[str, str], guessers: frozenset[str] = frozenset()
    ) -> Self:
        options = dict(rows.group_by("task").agg(pl.col("label").unique().sort()).iter_rows())
        return cls(name, rows, truth, options, guessers)

    def answers(self, gold: Iterable[str] = ()) -> Answers:
        """With the truth of these questions as gold. Options are left to be inferred, as in a plain file."""
        return Answers.from_columns(
            *(self.rows[name].to_list() for name in ("task", "worker", "label")),
            gold={name: self.truth[name] for name in gold},
            seconds=self._numbers("seconds"),
            submitted_at=self._numbers("submitted_at"),
        )

    def _numbers(self, column: str) -> np.ndarray | None:
        return self.rows[column].cast(float).to_numpy() if column in self.rows.columns else None

    @cached_property
    def miss_rates(self) -> dict[str, float]:
        """Per question of known truth: the share of wrong answers."""
        wrong = pl.col("label") != pl.col("task").replace_strict(self.truth, default=None)
        return dict(self.rows.group_by("task").agg(wrong.mean()).drop_nulls().sort("task").iter_rows())

    def balanced_gold(self, share: float) -> list[str]:
        """That share of the questions of known truth, spread evenly over difficulty."""
        names = list(self.miss_rates)
        difficulty = np.array(list(self.miss_rates.values()))
        return [names[i] for i in spread_evenly(difficulty, round(share * len(names)))]

    def random_gold(self, rng: np.random.Generator, share: float) -> list[str]:
        return draw(rng, self.truth, round(share * len(self.truth)))

    def sample(self, rng: np.random.Generator, people: int, questions: int) -> Self:
        """Of those who tried. Where nobody answered more than `questions`, all the questions stay."""
        chosen = draw(rng, set(self.rows["worker"].unique()) - self.guessers, people)
        rows = self.rows.filter(pl.col("worker").is_in(chosen))
        if rows["worker"].unique_counts().to_numpy().max() > questions:
            rows = rows.filter(pl.col("task").is_in(draw(rng, self.truth, questions)))
        return replace(self, rows=rows)

    def with_cheats(self, rng: np.random.Generator, count: int, *, uniform: bool = False) -> Self:
        """Each takes the questions of a person drawn at random, and chooses among their options."""
        seen = self.options
        forms = self.rows.group_by("worker").agg(pl.col("task").sort()).sort("worker")["task"].to_list()
        rows = []
        for i, cheat in enumerate(make_crowd(rng, 0, count)):
            form = forms[rng.integers(len(forms))]
            unknown, options = np.zeros(len(form)), [len(seen[each]) for each in form]
            picks = (replace(cheat, kind="uniform") if uniform else cheat).answer(
                rng, unknown, unknown, options
            )
            rows += [(task, f"{CHEAT}{i}", seen[task][pick]) for task, pick in zip(form, picks, strict=True)]
        return self.with_rows(rows)

    def with_rows(self, rows: Sequence[tuple[str, str, str]]) -> Self:
        more = pl.DataFrame(rows, schema=["task", "worker", "label"], orient="row")
        return replace(self, rows=pl.concat([self.rows, more], how="diagonal"))


def load_all(folder: Path) -> list[Dataset]:
    return [Dataset.load(each.parent) for each in sorted(folder.glob("*/answers.csv"))]


def draw(rng: np.random.Generator, names: Iterable[str], count: int) -> list[str]:
    """At most `count` of them."""
    return rng.permutation(sorted(names))[:count].tolist()


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown."""
    print(f"\n## {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def percent(values: object) -> str:
    """The mean of marks or shares."""
    return f"{mean(values):.1%}"


def mean(values: object) -> float:
    return float(np.mean(np.asarray(values, dtype=float)))
