"""Answers as the mixture sees them: who cast each one, in which cell, and with what habits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array

from workers.formats.ordering import stable_order
from workers.stats import cores
from workers.stats.answers import Codes, Floats, Mask
from workers.stats.choices import Choices
from workers.stats.cores import Result

PART = 50_000
"""Answers or cells: few enough that arrays of one number each stay in the processor's cache."""


class Run(NamedTuple):
    """Consecutive whole questions."""

    answers: slice
    cells: slice
    questions: slice


@dataclass(frozen=True)
class Votes:
    """One entry per answer, ordered by question.

    A voter is a worker, or an earlier spell of their work that is judged apart. The workers come first.
    """

    choices: Choices
    cell: Codes
    voter: Codes
    voters: int

    def __len__(self) -> int:
        return len(self.cell)

    @cached_property
    def question(self) -> Codes:
        return self.choices.question[self.cell]

    @cached_property
    def first(self) -> Codes:
        """Per question: its first answer. Last comes the number of answers."""
        return np.append(0, np.bincount(self.question, minlength=len(self.choices.start)).cumsum())

    @cached_property
    def label(self) -> Codes:
        return self.choices.label[self.cell]

    @cached_property
    def gold(self) -> Mask:
        return (self.choices.keys > 0)[self.question]

    @cached_property
    def wide(self) -> Mask:
        return self.choices.wide[self.question]

    @cached_property
    def right(self) -> Mask:
        """On gold."""
        return self.choices.accepted[self.cell]

    @cached_property
    def backs(self) -> Codes:
        """The cell that must be the true one for the answer to be right."""
        if self.choices.keys.max(initial=0) <= 1:
            return self.cell
        return np.where(self.right, self.choices.key[self.question], self.cell)

    @cached_property
    def reach(self) -> Floats:
        """The inverse of the guessing floor."""
        return (self.choices.options / np.maximum(self.choices.keys, 1))[self.question]

    def on(self, questions: Mask) -> Self:
        """The votes on these questions, with questions and cells numbered afresh."""
        choices, rows = self.choices, questions[self.question]
        kept = questions[choices.question]
        part = replace(
            choices,
            question=(questions.cumsum() - 1)[choices.question[kept]],
            label=choices.label[kept],
            size=choices.size[kept],
            accepted=choices.accepted[kept],
        )
        return replace(self, choices=part, cell=(kept.cumsum() - 1)[self.cell[rows]], voter=self.voter[rows])

    def runs(self, size: int) -> Iterator[Run]:
        """All the questions, with about `size` answers or cells in each run."""
        questions = len(self.choices.start)
        first_answer, first_cell = self.first, np.append(self.choices.start, len(self.choices))
        work = np.maximum(first_answer, first_cell)
        edges = np.unique(np.append(np.searchsorted(work, np.arange(0, work[-1], size)), questions))
        bounds = (pairwise(each.tolist()) for each in (first_answer[edges], first_cell[edges], edges))
        for answers, cells, chosen in zip(*bounds, strict=True):
            yield Run(slice(*answers), slice(*cells), slice(*chosen))

    def in_parts(self, work: Callable[[Self, Run], Result]) -> list[Result]:
        """`work` on the votes of each run of questions. A large project's go much faster so than whole."""
        if max(len(self), len(self.choices)) <= PART:
            whole = (slice(0, size) for size in (len(self), len(self.choices), len(self.choices.start)))
            return [work(self, Run(*whole))]

        def on_part(run: Run) -> Result:
            choices, rows = self.choices.part(run.questions, run.cells), run.answers
            cell = self.cell[rows] - run.cells.start
            return work(replace(self, choices=choices, cell=cell, voter=self.voter[rows]), run)

        return cores.each(on_part, self._parts, shared=len(self) >= cores.SHARED_FROM)

    @cached_property
    def _parts(self) -> list[Run]:
        return list(self.runs(PART))

    def in_time_order(self, submitted_at: Floats) -> Codes:
        """The answers that have a time, by voter and then time."""
        rows = np.flatnonzero(~np.isnan(submitted_at))
        rows = rows[np.argsort(submitted_at[rows])]
        return rows[stable_order(self.voter[rows])]

    def per_cell(self, values: np.ndarray) -> Floats:
        return np.bincount(self.cell, values, len(self.choices)).astype(float, copy=False)

    def per_voter(self, values: np.ndarray | None = None) -> Floats:
        """Sum one value per answer over each voter; without values, count."""
        return np.bincount(self.voter, values, self.voters).astype(float, copy=False)


def summing(group: np.ndarray, groups: int) -> csc_array:
    """The matrix whose product with some rows sums them by group."""
    ones, steps = (_shared_steps if len(group) < 10_000 else _steps)(len(group))
    return csc_array((ones, group.astype(np.int32), steps), shape=(groups, len(group)))


def _steps(size: int) -> tuple[np.ndarray, np.ndarray]:
    return np.ones(size, dtype=np.float32), np.arange(size + 1, dtype=np.int32)


# A fit has thousands of small matrices of much the same size.
_shared_steps = lru_cache(maxsize=128)(_steps)
