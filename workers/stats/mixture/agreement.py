"""Agreement with gold and consensus, against the same worker's answers shuffled.

This test assumes nothing about how honest people err, so it guards the verdicts where the model is wrong.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workers.stats.answers import Codes, Floats, Mask
from workers.stats.choices import REST
from workers.stats.mixture.habits import Tally
from workers.stats.mixture.votes import Votes

_CHECKABLE = 0.6
"""The lead over the next option from which a consensus is firm enough to call an answer right or wrong."""


@dataclass(frozen=True)
class Reference:
    """Per answer: what gold or the other workers hold to be true."""

    cell: Codes
    lead: Floats
    """Its probability less that of the next option: 1 on gold, and 0 in a tie."""
    agreed: Mask
    ease: Floats
    """The chance that a typical honest worker knows it."""

    @classmethod
    def of(cls, votes: Votes, truth: Floats, agreement: Floats, ease: Floats) -> Self:
        """From each cell's chance of being true, and each answer's chance by the other votes alone."""
        choices, question = votes.choices, votes.question
        each = truth / choices.size
        remaining, places = each.copy(), []
        for _ in range(3):
            cell = choices.best(remaining)
            places.append((cell[question], remaining[cell].clip(0)[question]))
            remaining[cell] = -1
        (first, p_first), (second, p_second), (_, p_third) = places
        leads = votes.backs == first
        rival = np.where(leads, second, first)
        # Summed apart, the other cells keep their precision where one cell has almost everything.
        trailing = choices.total(
            np.where(choices.best(each)[choices.question] == np.arange(len(each)), 0, truth)
        )
        scale = (1 - agreement) / np.where(leads, trailing[question], 1 - truth[votes.backs]).clip(1e-30)
        p_rival = scale * np.where(leads, p_second, p_first)
        p_next = scale * np.where(leads | (votes.backs == second), p_third, p_second)
        agreed = agreement > p_rival
        lead = np.where(agreed, agreement - p_rival, p_rival - np.maximum(agreement, p_next))
        cell = np.where(agreed, votes.backs, rival)
        return cls(cell, np.where(choices.label[cell] == REST, 0, lead), agreed, ease)

    def take(self, rows: Codes) -> Self:
        return type(self)(self.cell[rows], self.lead[rows], self.agreed[rows], self.ease[rows])

    def without(self, ignored: Mask) -> Self:
        return replace(self, lead=self.lead * ~ignored)

    @property
    def checkable(self) -> Mask:
        return self.lead >= _CHECKABLE

    @property
    def weight(self) -> Floats:
        """A clear answer to an easy question says most about whether someone is reading."""
        return self.lead * (0.15 + self.ease)


def surplus(votes: Votes, tally: Tally, reference: Reference, weight: Floats) -> Floats:
    """Voter × (weighted agreement above shuffling, its variance under shuffling). Both add up over HITs."""
    choices = votes.choices
    rows, cell = _accepted_cells(votes, reference, weight * ~votes.wide)
    voter, label = votes.voter[rows], choices.label[cell]
    entry = tally.find(voter, label)
    options = choices.options[votes.question[rows]]
    # The voter's habit on their other answers, which leaves this answer independent of its own chance.
    habit = (tally.count[entry] - (votes.label[rows] == label) + 0.25) / (
        (tally.expected[entry] - 1 / options).clip(0) + 0.25
    )
    chance = np.bincount(rows, habit / options, len(votes)).clip(0, 1) + votes.wide / votes.reach
    excess = votes.per_voter(weight * (reference.agreed - chance))
    independent = votes.per_voter(weight**2 * chance * (1 - chance))

    # A shuffle keeps the number of each label, which removes the variance that uneven classes would add.
    answers = np.maximum(tally.answers, 1)
    share, true = tally.count / answers[tally.voter], np.bincount(entry, weight[rows], len(tally.count))
    fixed = (tally.per_voter(share * true**2) - tally.per_voter(share * true) ** 2) / answers
    # Leaving an answer out of its habit widens the spread, if the habit rests on these answers alone.
    fresh = votes.per_voter() / answers
    variance = np.maximum(independent - fixed, 0.1 * independent) * (1 + 2 * fresh / answers)
    return np.column_stack([excess, variance])


def rank_surplus(votes: Votes, reference: Reference, rank: Floats) -> Floats:
    """The same for places on an ordered scale, where a near miss is closer to agreement than a far one."""
    given, true = rank[votes.label], rank[votes.choices.label[reference.cell]]
    ranked = ~np.isnan(given + true) & (reference.lead > 0)
    given, true, weight = np.nan_to_num(given), np.nan_to_num(true), reference.weight * ranked
    count = votes.per_voter(ranked)
    given = ranked * (given - (votes.per_voter(given * ranked) / np.maximum(count, 1))[votes.voter])
    true = weight * (
        true - (votes.per_voter(true * weight) / votes.per_voter(weight).clip(1e-9))[votes.voter]
    )
    variance = votes.per_voter(given**2) * votes.per_voter(true**2) / np.maximum(count - 1, 1)
    return np.column_stack([votes.per_voter(given * true), variance])


def z_score(sums: np.ndarray) -> Floats:
    """From rows of surplus and variance. The variance is padded, so that next to nothing scores 0."""
    return sums[..., 0] / np.sqrt(sums[..., 1].astype(float) + 0.03)


def _accepted_cells(votes: Votes, reference: Reference, weight: Floats) -> tuple[Codes, Codes]:
    """An (answer, cell) pair for each cell that would have agreed: several where gold accepts several."""
    choices = votes.choices
    plain = np.flatnonzero((weight > 0) & ~votes.gold)
    gold = np.flatnonzero((weight > 0) & votes.gold)
    keys = choices.keys.astype(np.intp)
    repeats = keys[votes.question[gold]]
    first = (keys.cumsum() - keys)[votes.question[gold]] - (repeats.cumsum() - repeats)
    accepted = np.flatnonzero(choices.accepted)[first.repeat(repeats) + np.arange(repeats.sum())]
    return np.concatenate([plain, gold.repeat(repeats)]), np.concatenate([reference.cell[plain], accepted])
