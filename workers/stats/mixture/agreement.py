"""Agreement with gold and consensus, against the same worker's answers shuffled.

This test assumes nothing about how honest people err, so it guards the verdicts where the model is wrong.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from workers.stats.answers import Codes, Floats, Mask
from workers.stats.choices import REST
from workers.stats.mixture.habits import Tally
from workers.stats.mixture.votes import Run, Votes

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
        cell, lead = np.empty(len(votes), dtype=np.intp), np.empty(len(votes))
        agreed = np.empty(len(votes), dtype=bool)

        def fill(part: Votes, run: Run) -> None:
            rows = run.answers
            own, lead[rows], agreed[rows] = _rivalry(part, truth[run.cells], agreement[rows])
            cell[rows] = own + run.cells.start

        votes.in_parts(fill)
        return cls(cell, lead, agreed, ease)

    def take(self, rows: Codes | slice) -> Self:
        return type(self)(self.cell[rows], self.lead[rows], self.agreed[rows], self.ease[rows])

    def part(self, run: Run) -> Self:
        return replace(self.take(run.answers), cell=self.cell[run.answers] - run.cells.start)

    def on(self, votes: Votes, questions: Mask) -> Self:
        """For `votes.on(questions)`."""
        part = self.take(np.flatnonzero(questions[votes.question]))
        return replace(part, cell=np.searchsorted(np.flatnonzero(votes.choices.spread(questions)), part.cell))

    def without(self, ignored: Mask) -> Self:
        return replace(self, lead=self.lead * ~ignored)

    @cached_property
    def checkable(self) -> Mask:
        return self.lead >= _CHECKABLE

    @cached_property
    def weight(self) -> Floats:
        """A clear answer to an easy question says most about whether someone is reading."""
        return self.lead * (0.15 + self.ease)


def surplus(votes: Votes, tally: Tally, reference: Reference, given: Floats) -> Floats:
    """Voter × (weighted agreement above shuffling, its variance under shuffling). Both add up over HITs.

    `given` counts each voter's answers, of which these votes may be only some.
    """
    excess, independent = np.empty((2, len(votes)))

    def weigh(part: Votes, run: Run) -> tuple[Codes, Floats]:
        choices, held = part.choices, reference.part(run)
        weight = held.weight
        rows, cell = _accepted_cells(part, held, weight * ~part.wide)
        label = choices.label[cell]
        entry = tally.find(part.voter[rows], label)
        options = choices.options[part.question[rows]]
        # The voter's habit on their other answers, which leaves this answer independent of its own chance.
        habit = (tally.count[entry] - (part.label[rows] == label) + 0.25) / (
            (tally.expected[entry] - 1 / options).clip(0, np.inf) + 0.25
        )
        chance = np.bincount(rows, habit / options, len(part)).clip(0, 1) + part.wide / part.reach
        excess[run.answers] = weight * (held.agreed - chance)
        independent[run.answers] = weight**2 * chance * (1 - chance)
        return entry, weight[rows]

    true = np.zeros(len(tally.count))
    for entry, weight in votes.in_parts(weigh):
        np.add.at(true, entry, weight)
    excess, independent = votes.per_voter(excess), votes.per_voter(independent)

    # A shuffle keeps the number of each label, which removes the variance that uneven classes would add.
    answers = np.maximum(tally.answers, 1)
    share = tally.count / answers[tally.voter]
    fixed = (tally.per_voter(share * true**2) - tally.per_voter(share * true) ** 2) / answers
    # Leaving an answer out of its habit widens the spread, if the habit rests on these answers alone.
    fresh = given / answers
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


def _rivalry(votes: Votes, truth: Floats, agreement: Floats) -> tuple[Codes, Floats, Mask]:
    """A `Reference`'s cell, lead and agreed."""
    choices, question = votes.choices, votes.question
    remaining, places = truth / choices.size, []
    for _ in range(2):
        cell = choices.best(remaining)
        places.append((cell, remaining[cell].clip(0, 1)[question]))
        remaining[cell] = -1
    (first, p_first), (second, p_second) = places
    p_third = choices.highest(remaining).clip(0, 1)[question]
    # Summed apart, the other cells keep their precision where one cell has almost everything.
    others = truth.copy()
    others[first] = 0
    first, second = first[question], second[question]
    leads = votes.backs == first
    trailing = np.where(leads, choices.total(others)[question], 1 - truth[votes.backs])
    scale = (1 - agreement) / trailing.clip(1e-30, np.inf)
    p_rival = scale * np.where(leads, p_second, p_first)
    p_next = scale * np.where(leads | (votes.backs == second), p_third, p_second)
    agreed = agreement > p_rival
    lead = np.where(agreed, agreement - p_rival, p_rival - np.maximum(agreement, p_next))
    cell = np.where(agreed, votes.backs, np.where(leads, second, first))
    return cell, lead * (choices.label[cell] != REST), agreed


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
