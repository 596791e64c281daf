"""Answers as the mixture sees them: who cast each one, in which cell, and with what habits."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csc_array

from workers.stats.answers import Codes, Floats, Mask
from workers.stats.choices import Choices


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

    def in_time_order(self, submitted_at: Floats) -> Codes:
        """The answers that have a time, by voter and then time."""
        rows = np.flatnonzero(~np.isnan(submitted_at))
        rows = rows[np.argsort(submitted_at[rows])]
        return rows[np.sort((self.voter[rows] << 32) + np.arange(len(rows))) & 0xFFFFFFFF]

    def per_cell(self, values: np.ndarray) -> Floats:
        return np.bincount(self.cell, values, len(self.choices)).astype(float, copy=False)

    def per_voter(self, values: np.ndarray | None = None) -> Floats:
        """Sum one value per answer over each voter; without values, count."""
        return np.bincount(self.voter, values, self.voters).astype(float, copy=False)


def summing(group: np.ndarray, groups: int) -> csc_array:
    """The matrix whose product with some rows sums them by group."""
    size = len(group)
    parts = np.ones(size, dtype=np.float32), group.astype(np.int32), np.arange(size + 1, dtype=np.int32)
    return csc_array(parts, shape=(groups, size))
