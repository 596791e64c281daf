"""What each question offers, as sparse cells: one per option, or one for all the options nobody chose."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from workers.stats.answers import Answers, Codes, Floats, Mask

FEW_LABELS = 16
"""Up to this many options each get a cell. Past it, those that nobody chose share one."""

REST = -1
"""The label of that shared cell, which also stands for options that are assumed but have no known name."""

TIE = 1e-4
"""Probabilities this close are equal but for rounding."""


@dataclass(frozen=True)
class Choices:
    """One entry per cell, ordered by question and then label. Every question has a cell."""

    question: Codes
    label: Codes
    size: Codes
    """How many options the cell stands for."""
    accepted: Mask
    labels: int
    shared: bool
    """Whether a label means the same on every question, as a class does."""

    @classmethod
    def from_answers(cls, answers: Answers) -> Self:
        """Undeclared options are inferred from the labels in use."""
        questions, labels = len(answers.questions), len(answers.labels)
        width = labels + 1
        chosen, votes = np.unique(answers.question * width + answers.label + 1, return_counts=True)
        gold, declared = (rows[:, 0] * width + rows[:, 1] + 1 for rows in (answers.gold, answers.options))
        known = _union(chosen, gold, declared)
        count = np.bincount(known // width, minlength=questions)
        unstated = np.bincount(answers.options[:, 0], minlength=questions) == 0
        recurring = len(known) >= 2 * labels or len(answers.scale) > 0 or questions == 1
        shared = 2 <= labels <= FEW_LABELS and recurring
        if shared:
            open_ended = np.flatnonzero(unstated & ~_all_seen(chosen, votes, questions, width))
            known = _union(known, (open_ended[:, None] * width + np.arange(1, width)).ravel())
            options = np.bincount(known // width, minlength=questions)
        else:
            usual = int(np.quantile(count, 0.95, method="higher")) if questions else 0
            usual = max(
                usual, len(answers.scale), min(_many_options(chosen, votes, questions, width), labels)
            )
            options = np.where(unstated, np.maximum(count, usual), count)
            known = _union(chosen, gold, declared[count[declared // width] <= FEW_LABELS])
        rest = np.maximum(options, 2) - np.bincount(known // width, minlength=questions)
        cells = _union(known, np.flatnonzero(rest) * width)
        question, label = cells // width, cells % width - 1
        size = np.where(label == REST, rest[question], 1)
        return cls(question, label, size, np.isin(cells, gold), labels, shared)

    def __len__(self) -> int:
        return len(self.question)

    @cached_property
    def start(self) -> Codes:
        """Per question: its first cell."""
        return np.flatnonzero(np.diff(self.question, prepend=-1))

    @cached_property
    def options(self) -> Floats:
        """Per question: how many it offers."""
        return self.total(self.size)

    @cached_property
    def keys(self) -> Floats:
        """Per question: how many answers it accepts, which is 0 unless it is gold."""
        return self.total(self.accepted)

    @cached_property
    def wide(self) -> Mask:
        """Per question: whether it has too many cells to pair each with each of its voters."""
        return np.diff(self.start, append=len(self)) > 2 * FEW_LABELS

    @cached_property
    def key(self) -> Codes:
        """Per gold question: the first accepted cell, which stands for them all."""
        return self.best(self.accepted.astype(float))

    def find(self, question: Codes, label: Codes) -> Codes:
        """The cell of each answer."""
        width = self.labels + 1
        return np.searchsorted(self.question * width + self.label, question * width + label)

    def named(self, question: int) -> slice:
        """A question's cells, other than `REST`."""
        first, stop = (
            self.start[question],
            self.start[question + 1] if question + 1 < len(self.start) else len(self),
        )
        return slice(first + (self.label[first] == REST), stop)

    def total(self, values: np.ndarray) -> Floats:
        """Sum one value per cell over each question."""
        return np.bincount(self.question, values, len(self.start)).astype(float, copy=False)

    def highest(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.start)

    def best(self, values: Floats, tolerance: float = 0.0) -> Codes:
        """Per question: the first cell with the highest value."""
        top = values >= self.highest(values)[self.question] - tolerance
        return np.minimum.reduceat(np.where(top, np.arange(len(self)), len(self)), self.start)

    def normalise(self, log_weight: Floats) -> Floats:
        """Probabilities that sum to one on each question."""
        weight = np.exp(log_weight - self.highest(log_weight)[self.question])
        return weight / self.total(weight)[self.question]

    def log_prior(self, class_shares: Floats | None = None, *, keyed: bool = True) -> Floats:
        """Per cell: its weight as the truth before any vote. If `keyed`, on gold only the key has any."""
        weight = self.size.astype(float)
        if class_shares is not None:
            weight *= np.append(class_shares, class_shares.min())[self.label]
        possible = (self.keys == 0)[self.question] | (self.key[self.question] == np.arange(len(self)))
        return np.where(possible | (not keyed), np.log(weight), -np.inf)

    def table(self, values: np.ndarray) -> Floats:
        """One value per cell as question × label. Only for `shared` labels, which are few."""
        table = np.zeros((len(self.start), self.labels + 1))
        table[self.question, self.label] = values
        return table[:, :-1]


def _union(*cells: Codes) -> Codes:
    merged = np.sort(np.concatenate(cells), kind="stable")
    return merged[np.diff(merged, prepend=-1) != 0]


def _dissent(question: Codes, votes: Codes, questions: int) -> tuple[Codes, np.ndarray]:
    """Per question: the votes for its most chosen label, and those for the others."""
    most = np.zeros(questions, dtype=votes.dtype)
    np.maximum.at(most, question, votes)
    return most, np.bincount(question, votes, questions) - most


def _many_options(chosen: Codes, votes: Codes, questions: int, width: int) -> int:
    """A cautious count of the options where dissenters hardly ever agree, as among many classes. Else 0."""
    most, dissent = _dissent(chosen // width, votes, questions)
    alike = votes @ (votes - 1) - most @ (most - 1)
    options = int(dissent @ (dissent - 1) / (alike + 6) / 2)
    return options if options > FEW_LABELS else 0


def _all_seen(chosen: Codes, votes: Codes, questions: int, width: int) -> Mask:
    """Per question: had it offered the other labels too, its many dissenters would have chosen some."""
    question, label = np.divmod(chosen, width)
    share = (np.bincount(label, votes, width) / max(votes.sum(), 1))[label]
    dissent = _dissent(question, votes, questions)[1]
    return (dissent >= 30) & (dissent * (1 - np.bincount(question, share, questions)) >= 5)
