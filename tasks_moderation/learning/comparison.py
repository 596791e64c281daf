"""Whether a retrained model may replace the live one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tasks_moderation.learning.metrics import auc
from tasks_moderation.learning.model import Model
from tasks_moderation.learning.near_copies import copy_groups
from tasks_moderation.learning.postings import Labels, Posting, labelled
from tasks_moderation.learning.validation import strictest_groups
from workers.stats.answers import Codes, Floats


@dataclass(frozen=True)
class Comparison:
    postings: int
    """How many expert-labelled postings both models could be fairly tried on."""
    candidate_auc: float | None
    live_auc: float | None
    no_worse: bool
    explanation: str


def _unseen_risks(model: Model, postings: Sequence[Posting], groups: Codes) -> Floats:
    """Risks by a fit that never saw the posting's group; NaN where the model has no such fit."""
    held_out = dict(zip(model.held_out.ids, model.held_out.risks.tolist(), strict=True))
    risks = np.array([held_out.get(posting.id, np.nan) for posting in postings])
    fresh = np.flatnonzero(~np.isin(groups, groups[~np.isnan(risks)]))
    risks[fresh] = [score.risk for score in model.score([postings[row] for row in fresh.tolist()])]
    return risks


def compare(candidate: Model, live: Model, postings: Sequence[Posting], expert: Labels) -> Comparison:
    """Try both on today's expert labels, each without having learned the posting or the rest of its group."""
    known = {*expert, *candidate.held_out.ids, *live.held_out.ids}
    postings = [posting for posting in postings if posting.id in known]
    judged, improper = labelled(postings, expert)
    groups, _ = strictest_groups(postings, copy_groups(postings), improper, judged)
    new, old = (_unseen_risks(model, postings, groups) for model in (candidate, live))
    fair = judged & ~np.isnan(new + old)
    count = int(fair.sum())
    if not 0 < improper[fair].sum() < count:
        return Comparison(
            count, None, None, False, "There are too few expert labels to compare the models on."
        )
    new_auc, old_auc = auc(new[fair], improper[fair]), auc(old[fair], improper[fair])
    explanation = (
        f"On {count:,} held-out expert labels, the new model has an AUC of {new_auc:.3f} "
        f"and the live one {old_auc:.3f}."
    )
    # Compared as shown, so that two figures that read the same never block a model.
    return Comparison(count, new_auc, old_auc, round(new_auc, 3) >= round(old_auc, 3), explanation)
