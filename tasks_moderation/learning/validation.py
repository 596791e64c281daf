"""Held-out scores that flatter nothing, and the threshold and calibration that they support."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.special import bdtr, expit

from tasks_moderation.learning.near_copies import joined_by_requester
from tasks_moderation.learning.postings import Posting
from workers.formats.errors import InputError
from workers.stats.answers import Codes, Floats, Mask

Grouping = Literal["requesters and near-copies", "near-copies", "nothing"]

FEWEST_PROPER = 20
HIGHEST_THRESHOLD = 0.5
"""A posting that is more likely improper than not is reviewed, however low the target recall."""
CONFIDENCE = 0.95
"""How sure the threshold is of reaching the target recall, once there are labels enough."""


@dataclass(frozen=True)
class LabelsNeeded:
    improper: int
    proper: int

    @property
    def total(self) -> int:
        return self.improper + self.proper


def check_target_recall(target_recall: float) -> None:
    if not 0.5 <= target_recall < 1:
        raise InputError(f"The target recall must be from 0.5 to below 1, not {target_recall}.")


def labels_needed(improper: int, proper: int, target_recall: float = 0.95) -> LabelsNeeded:
    """How many more expert labels it takes to measure that recall, given how many there are."""
    check_target_recall(target_recall)
    # A new improper posting outscores the lowest of n earlier ones with probability n / (n + 1).
    fewest = max(math.ceil(round(target_recall / (1 - target_recall), 6)), 5)
    return LabelsNeeded(max(fewest - improper, 0), max(FEWEST_PROPER - proper, 0))


def threshold_for(risks: Floats, target_recall: float) -> float:
    """The highest threshold that reaches the recall on new postings, from held-out risks of improper ones."""
    misses = np.arange(len(risks))
    safe = int(np.sum(bdtr(misses, len(risks), 1 - target_recall) <= 1 - CONFIDENCE))
    return min(float(np.sort(risks)[max(safe - 1, 0)]), HIGHEST_THRESHOLD)


def strictest_groups(
    postings: Sequence[Posting], copies: Codes, improper: Mask, known: Mask
) -> tuple[Codes, Grouping]:
    """Groups to keep on one side of a split. A rule gives way only if it leaves a label in one group."""
    choices: list[tuple[Codes, Grouping]] = [
        (joined_by_requester(postings, copies), "requesters and near-copies"),
        (copies, "near-copies"),
    ]
    for groups, grouping in choices:
        if min(len(np.unique(groups[side])) for side in (improper, known & ~improper)) > 1:
            return groups, grouping
    return np.arange(len(postings)), "nothing"


def deal(groups: Codes, sides: Sequence[Mask], shares: Sequence[float], rng: np.random.Generator) -> Codes:
    """A part for each posting. Groups stay whole, and each part gets about its share of each side."""
    sizes = np.column_stack([np.bincount(groups, side) / max(side.sum(), 1) for side in sides])
    room = np.outer(shares, np.ones(len(sides))) + rng.uniform(0, 1e-9, (len(shares), 1))  # Breaks ties.
    part = np.zeros(len(sizes), dtype=np.intp)
    # Large groups tend to go first, so that small ones can even things out.
    for group in np.argsort(-sizes.max(axis=1) * rng.exponential(size=len(sizes)), kind="stable"):
        part[group] = np.argmax(room @ sizes[group] / shares)
        room[part[group]] -= sizes[group]
    return part[groups]


@dataclass(frozen=True)
class Calibration:
    """Platt's sigmoid from a classifier's margin to the chance that the posting is improper."""

    slope: float
    offset: float

    @classmethod
    def fit(cls, margins: Floats, improper: Mask) -> Self:
        from scipy.optimize import minimize

        count = improper.sum()
        target = np.where(improper, (count + 1) / (count + 2), 1 / (len(improper) - count + 2))

        def loss(line: Floats) -> tuple[float, Floats]:
            odds = line[0] * margins + line[1]
            error = expit(odds) - target
            return (np.logaddexp(0, odds) - target * odds).sum(), np.array([error @ margins, error.sum()])

        # The slope stays positive, so that a few unlucky labels cannot turn the ranking upside down.
        return cls(*minimize(loss, [1.0, 0.0], jac=True, bounds=[(0.05, None), (None, None)]).x.tolist())

    def risk(self, margins: Floats) -> Floats:
        return expit(self.slope * margins + self.offset)
