"""Choosing a HIT's hidden gold."""

import numpy as np

from workers.stats.answers import Codes
from workers.stats.routing.candidates import GoldCandidates
from workers.stats.routing.profile import Profile

_EASY_PART = {"probation": 0.6, "redirect": 0.8, "retain": 1.0}


def choose_gold(profile: Profile, gold: GoldCandidates, count: int, rng: np.random.Generator) -> Codes:
    """The ids of up to `count` questions: one from each band of difficulty, with labels evened out.

    Probation draws on the easier gold, where a weak worker and a random one differ most. Even labels keep a
    worker who always gives the commonest answer from passing.
    """
    order = np.lexsort((rng.random(len(gold.id)), gold.difficulty))
    if profile.ceiling is not None:
        order = order[gold.difficulty[order] <= profile.ceiling]
    count = min(count, len(order))
    if not count:
        return gold.id[:0]
    order = order[: max(count, round(_EASY_PART[profile.track] * len(order)))]
    used = np.zeros(len(gold.id))
    chosen = []
    bands = np.array_split(order, count)
    for band in (bands[index] for index in rng.permutation(count)):
        labels = gold.label[band]
        # Drawing the label first gives a rare one the same chance as a common one.
        label = labels[np.argmin((used + rng.random(len(used)))[labels])]
        used[label] += 1
        chosen.append(rng.choice(band[labels == label]))
    return gold.id[chosen]
