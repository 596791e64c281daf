"""Making a HIT in two steps, so that a database need fetch only a few questions: plan, then compose."""

import math
from dataclasses import dataclass

import numpy as np

from workers.stats.answers import Codes
from workers.stats.routing.candidates import Candidates, GoldCandidates
from workers.stats.routing.gold import choose_gold
from workers.stats.routing.policy import RoutingPolicy
from workers.stats.routing.profile import Profile, difficulty_for, gold_share, success_chance

_RETAIN_SUCCESS = 0.75
_GOLD_CANDIDATES = 200
_TYPICAL_DIFFICULTY_SE = 1.0
_HARDEST = 20.0


@dataclass(frozen=True)
class Plan:
    """What to fetch for a worker, among the questions that they have never been shown.

    Of the open questions with a free slot and difficulty at most `ceiling`, fetch the `reach` nearest to
    `target` on each side of it: once among those that have votes and once among those that have none.
    Of the gold, fetch `gold_reach` at random.
    """

    target: float
    ceiling: float | None
    reach: int
    gold_reach: int


def plan_hit(policy: RoutingPolicy, profile: Profile, options: float) -> Plan:
    """`options` is the usual number of options in the project's questions."""
    chance = _RETAIN_SUCCESS
    if profile.is_redirected or profile.track == "probation":
        chance = max(policy.redirect_success, policy.success_floor)
    target = difficulty_for(profile, chance, options, _TYPICAL_DIFFICULTY_SE)
    target = min(target, _HARDEST, math.inf if profile.ceiling is None else profile.ceiling)
    return Plan(target, profile.ceiling, policy.hit_size, _GOLD_CANDIDATES)


def compose_hit(
    policy: RoutingPolicy,
    profile: Profile,
    plan: Plan,
    candidates: Candidates,
    gold: GoldCandidates,
    rng: np.random.Generator,
) -> list[int]:
    """The HIT's question ids in the order to show them. Empty if no candidate fits the worker."""
    ranked = _ranked(policy, profile, plan, candidates, rng)
    if not len(ranked):
        return []
    share = gold_share(policy, profile)
    # Rounding at random keeps the share right in small HITs, and the number of gold questions unguessable.
    wanted = min(share * policy.hit_size, len(ranked) * share / (1 - share)) + rng.random()
    hidden = choose_gold(profile, gold, int(wanted), rng)
    return rng.permutation(np.concatenate([hidden, ranked[: policy.hit_size - len(hidden)]])).tolist()


def _ranked(
    policy: RoutingPolicy, profile: Profile, plan: Plan, candidates: Candidates, rng: np.random.Generator
) -> Codes:
    """The ids of the candidates that the worker may have, best first."""
    allowed = candidates.difficulty <= (math.inf if plan.ceiling is None else plan.ceiling)
    if profile.is_redirected:
        chance = success_chance(profile, candidates.difficulty, candidates.options, candidates.difficulty_se)
        allowed &= chance >= policy.success_floor
    gap = candidates.difficulty - plan.target
    misfit = np.where(gap > 0, 2 * gap, -gap) - (candidates.votes > 0)
    order = np.lexsort((rng.random(len(gap)), misfit))
    return candidates.id[order[allowed[order]]]
