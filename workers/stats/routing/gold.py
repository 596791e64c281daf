"""Choosing a HIT's hidden gold."""

import numpy as np

from workers.stats.answers import Codes
from workers.stats.routing.candidates import GoldCandidates
from workers.stats.routing.profile import Profile

_EASY_PART = {"suspect": 0.02, "probation": 0.1, "redirect": 0.8, "retain": 1.0}
_LABEL_DETOUR = 0.15
"""How far along the gold, from easiest to hardest, to go for a label that has had one turn fewer."""


def choose_gold(profile: Profile, gold: GoldCandidates, count: int, rng: np.random.Generator) -> Codes:
    """The ids of up to `count` questions: one from each band of difficulty, with labels evened out.

    Probation draws on the easiest gold, where a weak worker and a random one differ most. Even labels keep a
    worker who always gives the commonest answer from passing.
    """
    order = np.lexsort((rng.random(len(gold.id)), gold.difficulty))
    if profile.ceiling is not None:
        order = order[gold.difficulty[order] <= profile.ceiling]
    count = min(count, len(order))
    place, label = (np.arange(len(order)) + 0.5) / max(len(order), 1), gold.label[order]
    # The random start gives a rare label the same chance of the first turn as a common one.
    turns = rng.random(label.max(initial=0) + 1)
    part = _EASY_PART["suspect" if profile.is_suspect else profile.track]
    chosen = []
    for aim in part * (rng.permutation(count) + rng.random(count)) / max(count, 1):
        best = np.argmin(np.abs(place - aim) + _LABEL_DETOUR * turns[label])
        place[best] = np.inf
        turns[label[best]] += 1
        chosen.append(order[best])
    return gold.id[chosen]
