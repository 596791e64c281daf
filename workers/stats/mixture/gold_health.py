"""Whether gold questions do their job: wrong keys, and questions that tell nobody apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workers.stats.answers import Codes, Floats, Mask
from workers.stats.mixture.votes import Votes

_OVEREXPOSED = 250
"""Workers. A key that so many have seen is likely to be passed around."""

_FEWEST_TO_COMPARE = 30


@dataclass(frozen=True)
class GoldHealth:
    """One entry per question."""

    rival: Codes
    """The cell that the ablest workers prefer, other than the key."""
    suspect: Mask
    undiscriminating: Mask
    overexposed: Mask

    @classmethod
    def of(cls, votes: Votes, honest: Floats, ability: Floats) -> Self:
        """From each answer's weight as an honest vote, and each gold answer's `Fit.ability_without`."""
        gold, everything = votes.choices.keys > 0, votes.choices
        answered, honest = np.diff(votes.first), honest[votes.gold]
        votes = votes.on(gold)
        choices, cell = votes.choices, votes.backs

        def per_cell(values: Floats) -> Floats:
            return np.bincount(cell, values, len(choices)).astype(float)

        count = per_cell(honest)
        everyone = np.maximum(choices.total(count), 1e-9)
        ability = ability - (choices.total(per_cell(honest * ability)) / everyone)[votes.question]
        spread = np.sqrt(choices.total(per_cell(honest * ability**2)) / everyone + 0.05)
        standing = ability / spread[votes.question]
        lean = per_cell(honest * standing)
        weight = honest * 2 / (1 + np.exp(-2 * standing))
        support, squares = per_cell(weight), per_cell(weight**2)
        key, rival = choices.key, choices.best(np.where(choices.accepted, -1, support))

        # A hard question has a popular wrong answer too, but there the abler workers find the key.
        # Both are z-scores: of the rival's lead in votes, and of its choosers' lead in ability.
        lead = (support[rival] - support[key]) / np.sqrt(squares[rival] + squares[key] + 0.5)
        few = count + 2
        abler = (lean[rival] / few[rival] - lean[key] / few[key]) / np.sqrt(1 / few[rival] + 1 / few[key])
        suspect = (lead >= 1) & (abler > -1) & (lead + 2 * abler >= 3)

        right = (count[key] / everyone).clip(1e-6, 1 - 1e-6)
        correlation = lean[key] / everyone / np.sqrt(right * (1 - right))
        mixed = (np.minimum(right, 1 - right) * everyone >= 10) & (everyone >= _FEWEST_TO_COMPARE)
        flat = mixed & (correlation + 1 / np.sqrt(everyone) < 0.15)
        # Where everyone gets the same questions, gold is no more exposed than the rest.
        usual = np.median(answered) if len(gold) else 0
        overexposed = gold & (answered >= _OVEREXPOSED) & (answered >= 2 * usual)
        found = cls(everything.start.copy(), np.zeros_like(gold), np.zeros_like(gold), overexposed)
        found.rival[gold] += rival - choices.start
        found.suspect[gold], found.undiscriminating[gold] = suspect, flat & ~suspect
        return found


def uncovered(difficulty: Floats, gold: Mask, answered: Mask) -> tuple[float, float]:
    """The shares of answered questions over a logit from any gold: the easier ones, and the harder."""
    anchors, others = np.sort(difficulty[gold & answered]), np.sort(difficulty[~gold & answered])
    if len(anchors) == 0 or len(others) < 20:
        return 0.0, 0.0
    above = np.searchsorted(anchors, others).clip(max=len(anchors) - 1)
    far = np.minimum(np.abs(anchors[above] - others), np.abs(anchors[(above - 1).clip(0)] - others)) > 1
    easier = others < np.median(anchors)
    return float(np.mean(far & easier)), float(np.mean(far & ~easier))
