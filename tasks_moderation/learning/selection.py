"""Choosing the postings whose labels would teach the classifier most."""

from collections.abc import Sequence

import numpy as np

from tasks_moderation.learning.near_copies import copy_groups
from tasks_moderation.learning.postings import Posting

_CANDIDATES_PER_PLACE = 20


def most_informative(postings: Sequence[Posting], risks: Sequence[float], count: int) -> list[Posting]:
    """Up to `count` postings, the most uncertain first.

    Near-copies teach the same thing, so each set of them gives one before any gives a second.
    """
    doubtful = np.argsort(np.abs(np.asarray(risks, dtype=float) - 0.5), kind="stable")
    candidates = [postings[row] for row in doubtful[: count * _CANDIDATES_PER_PLACE]]
    taken: dict[int, int] = {}
    turns = []
    for group in copy_groups(candidates).tolist():
        taken[group] = taken.get(group, 0) + 1
        turns.append(taken[group])
    return [candidates[at] for at in np.argsort(turns, kind="stable")[:count]]
