"""What each question offers, as sparse cells: one per option, or one for all the options nobody chose."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np

from workers.formats.ordering import distinct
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
        chosen, votes = distinct(answers.question * width + answers.label + 1)
        gold, declared = (rows[:, 0] * width + rows[:, 1] + 1 for rows in (answers.gold, answers.options))
        known = _union(chosen, gold, declared)
        count = np.bincount(known // width, minlength=questions)
        unstated = np.bincount(answers.options[:, 0], minlength=questions) == 0
        recurring = len(known) >= 2 * labels or len(answers.scale) > 0 or questions == 1
        shared = 2 <= labels <= FEW_LABELS and recurring
        if shared:
            offered = np.zeros((questions, width), dtype=bool)
            offered[:, 1:] = (unstated & ~_all_seen(chosen, votes, questions, width))[:, None]
            offered.ravel()[known] = True
            known = np.flatnonzero(offered)
            options = count = np.bincount(known // width, minlength=questions)
        else:
            usual = int(np.quantile(count, 0.95, method="higher")) if questions else 0
            usual = max(
                usual, len(answers.scale), min(_many_options(chosen, votes, questions, width), labels)
            )
            options = np.where(unstated, np.maximum(count, usual), count)
            known = _union(chosen, gold, declared[count[declared // width] <= FEW_LABELS])
            count = np.bincount(known // width, minlength=questions)
        rest = np.maximum(options, 2) - count
        cells = _union(known, np.flatnonzero(rest) * width)
        question = cells // width
        label = cells - question * width - 1
        size, accepted = np.ones(len(cells), dtype=np.intp), np.zeros(len(cells), dtype=bool)
        size[label == REST], accepted[np.searchsorted(cells, gold)] = rest[rest > 0], True
        return cls(question, label, size, accepted, labels, shared)

    def __len__(self) -> int:
        return len(self.question)

    @cached_property
    def start(self) -> Codes:
        """Per question: its first cell."""
        new = np.ones(len(self), dtype=bool)
        new[1:] = self.question[1:] != self.question[:-1]
        return np.flatnonzero(new)

    @cached_property
    def _width(self) -> int:
        """The cells of a question, where there are many questions that all have the same few. Else 0."""
        if len(self.start) < 200:
            return 0
        width = len(self) // len(self.start)
        even = width <= FEW_LABELS and (np.diff(self.start, append=len(self)) == width).all()
        return width if even else 0

    @cached_property
    def _complete(self) -> bool:
        """Whether the cells are every label on every question, and so already a `table`."""
        return len(self) == len(self.start) * self.labels > 0 and self.label.min() != REST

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
        key, cells = self.start.copy(), np.flatnonzero(self.accepted)
        first = cells[np.diff(self.question[cells], prepend=-1) != 0]
        key[self.question[first]] = first
        return key

    def part(self, questions: slice, cells: slice) -> Self:
        """A run of questions with their cells, numbered afresh."""
        return replace(
            self,
            question=self.question[cells] - questions.start,
            label=self.label[cells],
            size=self.size[cells],
            accepted=self.accepted[cells],
        )

    def find(self, question: Codes, label: Codes) -> Codes:
        """The cell of each answer."""
        if self._complete:
            return question * self.labels + label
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
        if self._width:
            return values.reshape(-1, self._width).astype(float, copy=False) @ np.ones(self._width)
        return np.bincount(self.question, values, len(self.start)).astype(float, copy=False)

    def highest(self, values: Floats) -> Floats:
        if self._width:
            return reduce(np.maximum, values.reshape(-1, self._width).T)
        highest = values[self.start]
        np.maximum.at(highest, self.question, values)
        return highest

    def spread(self, values: np.ndarray) -> np.ndarray:
        """One value per question, at each of its cells."""
        return values.repeat(self._width) if self._width else values[self.question]

    def best(self, values: Floats, tolerance: float = 0.0) -> Codes:
        """Per question: the first cell with the highest value."""
        top = np.flatnonzero(values >= self.spread(self.highest(values) - tolerance))
        best = np.full(len(self.start), len(self))
        np.minimum.at(best, self.question[top], top)
        return best

    def normalise(self, log_weight: Floats) -> Floats:
        """Probabilities that sum to one on each question."""
        weight = self.spread(self.highest(log_weight)).astype(float, copy=False)
        np.exp(np.subtract(log_weight, weight, out=weight), out=weight)
        weight /= self.spread(self.total(weight))
        return weight

    def log_prior(self, class_shares: Floats | None = None, *, keyed: bool = True) -> Floats:
        """Per cell: its weight as the truth before any vote. If `keyed`, on gold only the key has any."""
        if class_shares is None:
            weight = np.zeros(len(self))
        else:
            weight = np.log(np.append(class_shares, class_shares.min()))[self.label]
        several = np.flatnonzero(self.size > 1)
        weight[several] += np.log(self.size[several])
        if keyed:
            weight[self._ruled_out] = -np.inf
        return weight

    @cached_property
    def _ruled_out(self) -> Codes:
        """The cells of gold questions other than the key."""
        gold = np.flatnonzero(self.spread(self.keys > 0))
        return gold[gold != self.key[self.question[gold]]]

    def table(self, values: np.ndarray) -> Floats:
        """One value per cell as question × label, perhaps a view. Only for `shared` labels: they are few."""
        if self._complete:
            return values.reshape(-1, self.labels).astype(float, copy=False)
        table = np.zeros((len(self.start), self.labels + 1))
        table[self.question, self.label] = values
        return table[:, :-1]

    def from_table(self, table: np.ndarray) -> np.ndarray:
        """The reverse of `table`. What `REST` gets means nothing."""
        return table.ravel() if self._complete else table[self.question, self.label]


def _union(*cells: Codes) -> Codes:
    """Of arrays that are each sorted and without repeats."""
    if not any(map(len, cells[1:])):
        return cells[0]
    merged = np.sort(np.concatenate(cells), kind="stable")
    return merged[np.append(True, merged[1:] != merged[:-1])]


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
    question = chosen // width
    dissent = _dissent(question, votes, questions)[1]
    if not (dissent >= 30).any():
        return dissent >= 30
    label = chosen - question * width
    share = (np.bincount(label, votes, width) / max(votes.sum(), 1))[label]
    return (dissent >= 30) & (dissent * (1 - np.bincount(question, share, questions)) >= 5)
