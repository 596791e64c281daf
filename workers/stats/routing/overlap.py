"""When a question closes, and when the project's parameters are stale."""

import numpy as np
from numpy.typing import ArrayLike

from workers.stats.answers import Codes
from workers.stats.routing.policy import RoutingPolicy

_FIRST_REFIT = 100
_REFIT_GROWTH = 0.2


def votes_wanted(
    policy: RoutingPolicy, votes: ArrayLike, confidence: ArrayLike, tie: ArrayLike, skips: ArrayLike = 0
) -> Codes:
    """How many more votes each question can take now, live leases included; 0 means closed.

    `votes` leaves out skips and excluded workers. Nothing is remembered, so calling this again after an
    exclusion, a refit or a change of policy reopens or closes questions. Past the minimum, votes are asked
    for one at a time, as each may settle the label. A question that many cannot answer is given up.
    """
    count = np.asarray(votes, dtype=np.intp)
    settled = (np.asarray(confidence, dtype=float) >= policy.target_confidence) & ~np.asarray(tie, dtype=bool)
    wanted = np.maximum(policy.min_overlap - count, ~settled)
    given_up = np.asarray(skips) >= max(policy.max_overlap, 5)
    return np.where((count >= policy.max_overlap) | given_up, 0, wanted)


def refit_due(fitted_answers: int, new_answers: int) -> bool:
    """Whether to refit at once, given the answers in the last fit and those since.

    Waiting for a fixed share of growth keeps the total work of all refits in proportion to the project.
    """
    return new_answers >= max(_FIRST_REFIT, _REFIT_GROWTH * fitted_answers)
