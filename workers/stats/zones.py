"""Skill-graded vectors and success zones: Definitions 2 and 3 of the screening paper."""

import numpy as np

from workers.stats.answers import Codes, Floats, Mask

_TIE = 1e-6
"""Logits. An ability can equal a difficulty exactly, and rounding must not decide which is larger."""


def skill_graded(difficulty: Floats) -> Codes:
    """Definition 2: the order of one worker's answers from easiest to hardest."""
    return np.argsort(difficulty, kind="stable")


def in_zone(difficulty: Floats, ability: Floats | float) -> Mask:
    """Definition 3: whether each answer is in the success zone, where difficulty ≤ ability."""
    return difficulty <= ability + _TIE
