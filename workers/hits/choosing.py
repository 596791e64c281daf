"""Fetching what the routing policy asks for, so that it can make a HIT."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from workers.hits import sql
from workers.projects import projects
from workers.projects.models import Project
from workers.stats.routing.candidates import Candidates, GoldCandidates
from workers.stats.routing.hit import compose_hit, plan_hit
from workers.stats.routing.policy import RoutingPolicy
from workers.stats.routing.profile import Profile

_NO_CEILING = 1e9

# Not written as joins or NOT EXISTS, for which PostgreSQL may read whole tables to check a few dozen rows.
_UNANSWERED = "(SELECT 1 FROM {Answer} WHERE question_id = o.question_id AND worker_id = %(worker)s) IS NULL"
_UNLEASED = "(SELECT 1 FROM {Lease} WHERE question_id = o.question_id AND worker_id = %(worker)s) IS NULL"
_FREE_SLOT = """o.wanted > (
    SELECT COUNT(*) FROM {Lease} l WHERE l.question_id = o.question_id AND l.expires_at > %(now)s)"""
# `_FREE_SLOT` and `_UNLEASED` in one look at the leases: one of the worker's own fills every slot.
_AVAILABLE = """o.wanted > (
    SELECT COALESCE(SUM(CASE WHEN l.worker_id = %(worker)s THEN o.wanted ELSE 1 END), 0) FROM {Lease} l
    WHERE l.question_id = o.question_id AND (l.expires_at > %(now)s OR l.worker_id = %(worker)s))"""

# Most of the rows passed over are on lease, so the CASE has that looked at first.
_NEAREST = " UNION ALL ".join(
    f"""SELECT * FROM (
        SELECT question_id, difficulty, difficulty_se, options, votes, confidence FROM {{Opening}} o
        WHERE project_id = %(project)s AND wanted > 0 AND has_votes = {has_votes} AND {side}
            AND CASE WHEN {_AVAILABLE} THEN {_UNANSWERED} END
        ORDER BY difficulty {order}, shuffle {order} LIMIT {{{reach}}}
    ) nearest"""
    for has_votes, reach in (("TRUE", "reach"), ("FALSE", "new_reach"))
    for side, order in (
        ("difficulty <= %(target)s", "DESC"),
        ("difficulty > %(target)s AND difficulty <= %(ceiling)s", "ASC"),
    )
)

# A random sample without sorting all the gold: the rows that follow a random point, wrapping round.
_GOLD = (
    " UNION ALL ".join(
        f"""SELECT * FROM (
        SELECT question_id, difficulty,
            (SELECT accepted FROM {{GoldQuestion}} WHERE question_id = o.question_id)
        FROM {{Opening}} o
        WHERE o.project_id = %(project)s AND kind = 'gold' AND shuffle {side} %(start)s
            AND {_UNANSWERED} AND {_UNLEASED}
        ORDER BY shuffle LIMIT %(reach)s
    ) sample"""
        for side in (">=", "<")
    )
    + " LIMIT %(reach)s"
)

_USUAL_OPTIONS = """SELECT AVG(options) FROM (
    SELECT options FROM {Opening} WHERE project_id = %(project)s AND kind = 'work' ORDER BY shuffle LIMIT 50
) sample"""

_SLOTS = f"""
SELECT question_id, {_FREE_SLOT} AND EXISTS (
    SELECT 1 FROM {{Lease}} l
    WHERE l.question_id = o.question_id AND l.worker_id = %(worker)s AND NOT l.skipped)
FROM {{Opening}} o WHERE question_id {{in_ids}} AND kind = 'work'"""


def choose(
    project: Project, worker_id: int | None, policy: RoutingPolicy, profile: Profile, now: datetime
) -> tuple[list[int], bool]:
    """A HIT's question rows in the order to show them, and whether any open question was within reach.

    For a worker, rather than a preview, this holds the project's leases until the transaction ends.
    """
    rng = np.random.default_rng()
    plan = plan_hit(policy, profile, usual_options(project))
    who = {"project": project.pk, "worker": worker_id or 0}
    gold = GoldCandidates.from_rows(sql.rows(_GOLD, **who, start=rng.random(), reach=plan.gold_reach))
    bounds = {"target": plan.target, "ceiling": _NO_CEILING if plan.ceiling is None else plan.ceiling}
    # Written into the query: given as parameters, the limits would have PostgreSQL plan it anew each time.
    query = _NEAREST.replace("{reach}", str(plan.reach)).replace("{new_reach}", str(plan.new_reach))
    if worker_id:
        projects.hold_leases(project)
    if not (nearest := sql.rows(query, **who, **bounds, now=now)):
        return [], False
    return compose_hit(policy, profile, plan, Candidates.from_rows(nearest), gold, rng), True


def usual_options(project: Project) -> float:
    return float(sql.rows(_USUAL_OPTIONS, project=project.pk)[0][0] or 2)


def still_free(worker_id: int, question_ids: Sequence[int], now: datetime) -> dict[int, bool]:
    """For the work among a lapsed HIT's questions, whether the worker could take each up again."""
    return dict(sql.rows(_SLOTS, worker=worker_id, ids=question_ids, now=now))
