"""How well scores separate improper postings from proper ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workers.stats.answers import Floats, Mask


@dataclass(frozen=True)
class Curve:
    """What is caught at each threshold, from the highest down. Needs postings of both kinds."""

    threshold: Floats
    recall: Floats
    false_alarms: Floats
    """As a share of the proper postings."""
    precision: Floats
    review_share: Floats

    @classmethod
    def of(cls, scores: Floats, improper: Mask) -> Self:
        values, rank = np.unique(-scores, return_inverse=True)
        caught, sent = np.bincount(rank, improper).cumsum(), np.bincount(rank).cumsum()
        wrong = sent - caught
        return cls(-values, caught / caught[-1], wrong / wrong[-1], caught / sent, sent / sent[-1])


def auc(scores: Floats, improper: Mask) -> float:
    """The chance that an improper posting outscores a proper one, ties counting half."""
    curve = Curve.of(scores, improper)
    return float(np.trapezoid(np.append(0, curve.recall), np.append(0, curve.false_alarms)))
