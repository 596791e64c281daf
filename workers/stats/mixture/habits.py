"""The story of not reading: answers follow a worker's own leaning among labels, whatever the truth.

A Dirichlet-multinomial covers even, biased and constant answering. It is centred on what even choices among
the options of that worker's own questions would give, so options may differ from question to question.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from workers.formats.ordering import stable_order
from workers.stats import cores
from workers.stats.answers import Codes, Floats
from workers.stats.choices import FEW_LABELS, REST, Choices
from workers.stats.mixture.model import log_total
from workers.stats.mixture.votes import PART, Votes

_CONCENTRATIONS = (6.0, 0.4)
"""Of a leaning, and of an all but constant answer."""

_CHEATS = np.log([0.55, 0.27, 0.18])
"""The shares of even, leaning and constant among those who are not reading."""

_BIASED = np.log([0.5, 0.45, 0.05])
"""The same for the labels of honest workers in the biased story."""


@dataclass(frozen=True)
class Tally:
    """One entry per voter and label that they were offered, in that order."""

    voter: Codes
    label: Codes
    count: Floats
    expected: Floats
    """The count that even choices would give."""
    voters: int

    @classmethod
    def of(cls, votes: Votes) -> Self:
        choices, width = votes.choices, max(votes.choices.labels, 1)
        shares = even_shares(choices)
        named, wide = shares > 0, votes.wide
        ends = np.append(0, choices.total(named).cumsum()).astype(np.intp)
        offered = csr_array((shares[named], choices.label[named], ends), shape=(len(choices.start), width))
        asked = csr_array(
            (np.ones(len(votes)), votes.voter, votes.first), shape=(len(choices.start), votes.voters)
        )
        own = csr_array((np.ones(wide.sum()), (votes.voter[wide], votes.label[wide])), (votes.voters, width))
        summed = csr_array(asked.T @ offered.toarray()) if width <= FEW_LABELS else asked.T @ offered
        expected = (summed + own).tocsr().sorted_indices().tocoo()
        voter, label = expected.row.astype(np.intp), expected.col.astype(np.intp)
        empty = cls(voter, label, np.zeros(len(voter)), expected.data, votes.voters)
        return replace(
            empty, count=np.bincount(empty.find(votes.voter, votes.label), minlength=len(voter)).astype(float)
        )

    def find(self, voter: Codes, label: Codes) -> Codes:
        """The entry of each pair, which must have been offered."""
        width, keys, entry = self._index
        wanted = voter * width + label
        if entry is not None:
            return entry[wanted]
        # A search in order stays in the processor's cache.
        order, found = stable_order(wanted), np.empty_like(wanted)
        found[order] = np.searchsorted(keys, wanted[order])
        return found

    @cached_property
    def _index(self) -> tuple[int, Codes, Codes | None]:
        """The number of labels, each entry's key, and each key's entry if that table is not mostly empty."""
        width = int(self.label.max(initial=0)) + 1
        keys = self.voter * width + self.label
        if self.voters * width > FEW_LABELS * len(keys):
            return width, keys, None
        entry = np.zeros(self.voters * width, dtype=np.intp)
        entry[keys] = np.arange(len(keys))
        return width, keys, entry

    @cached_property
    def answers(self) -> Floats:
        """Per voter."""
        return self.per_voter(self.count)

    def per_voter(self, values: Floats) -> Floats:
        return np.bincount(self.voter, values, self.voters).astype(float, copy=False)

    def habit(self, votes: Votes) -> Floats:
        """Per answer: how much likelier its voter is to choose that label than an even guess is."""
        others = 1 - 1 / np.maximum(self.answers, 1)[self.voter]
        habit = (others * self.count + 1) / (others * self.expected + 1)
        voter, label = votes.voter, votes.label
        return cores.in_runs(lambda rows: habit[self.find(voter[rows], label[rows])], len(votes), PART)

    def log_likelihoods(self) -> Floats:
        """Voter × concentration: of their labels, relative to even choices."""
        used = self.count > 0
        voter, count = self.voter[used], self.count[used]
        share = self.expected[used] / self.per_voter(self.expected)[voter]
        columns = [
            np.bincount(voter, _log_rising(weight * share, count) - count * np.log(share), self.voters)
            - _log_rising(weight, self.answers)
            for weight in _CONCENTRATIONS
        ]
        return np.column_stack(columns)


def even_shares(choices: Choices) -> Floats:
    """Per cell: the chance of an even choice among the question's options of known name.

    A wide question has none. An answer to it is tallied as just what was expected, and so shows no habit.
    """
    named = (choices.label != REST) & ~choices.wide[choices.question]
    return named / np.maximum(choices.total(named), 1)[choices.question]


def stories(answers: np.ndarray, habits: np.ndarray) -> Floats:
    """Log-likelihoods over workers' columns, from the sums of `weigh_answers` and `Tally.log_likelihoods`."""
    kinds = np.column_stack([np.zeros(len(habits)), habits])
    biased, not_reading = (log_total(kinds + shares) for shares in (_BIASED, _CHEATS))
    plain, relative = np.hsplit(answers, 2)
    return np.column_stack([plain, relative + biased[:, None], not_reading])


def _log_rising(start: Floats | float, steps: Floats) -> Floats:
    return gammaln(start + steps) - gammaln(start)
