"""Making a HIT in two steps, so that a database need fetch only a few questions: plan, then compose."""

import math
from dataclasses import dataclass

import numpy as np

from workers.stats.answers import Codes, Floats
from workers.stats.routing.candidates import Candidates, GoldCandidates
from workers.stats.routing.difficulty import SPREAD
from workers.stats.routing.gold import choose_gold
from workers.stats.routing.policy import RoutingPolicy
from workers.stats.routing.profile import Profile, difficulty_for, gold_share, success_chance

_RETAIN_SUCCESS = 0.78
_NEWCOMER_SUCCESS = 0.70
_GOLD_REACH = 120
_ANY_GOLD_SHRINKS_BY = 3
_TYPICAL_DIFFICULTY_SE = 1.0
_HARDEST = 20.0
_EASED_BY_SKIPS = 4.0
_REACH_IN_HITS = 3

_TOO_HARD = 2.5
"""How much worse it is for a question to lie above the target than below it."""
_STARTED = 0.3
"""The head start of a question that has votes, so that labels are finished as the project goes."""
_DISPUTED = 4.0
_ARBITER = 0.8
"""The ability above which a worker is drawn to disputed questions, and below which they are kept off them."""


@dataclass(frozen=True)
class Plan:
    """What to fetch for a worker, among the questions that they have never been shown.

    Of the open questions with a free slot and difficulty at most `ceiling`, fetch the nearest to `target`
    on each side of it: `reach` among those that have votes, and `new_reach` among those that have none.
    Of the gold, fetch `gold_reach` at random.
    """

    target: float
    ceiling: float | None
    reach: int
    new_reach: int
    gold_reach: int


def plan_hit(policy: RoutingPolicy, profile: Profile, options: float) -> Plan:
    """`options` is the usual number of options in the project's questions."""
    target = difficulty_for(profile, _aim(policy, profile), options, _TYPICAL_DIFFICULTY_SE)
    floored = profile.is_redirected and policy.success_floor > 0
    if floored:
        # Or else the floor could refuse every new question near the target, since so little is known of them.
        target = min(target, difficulty_for(profile, policy.success_floor, options, SPREAD))
    # Passing over hard questions flatters a worker's ability, which would bring them still harder ones.
    target -= _EASED_BY_SKIPS * profile.skips / max(profile.answers + profile.skips, policy.hit_size)
    target = min(target, _HARDEST, math.inf if profile.ceiling is None else profile.ceiling)
    reach = _REACH_IN_HITS * policy.hit_size
    # Only the easiest gold takes a large sample to find, and new questions are ranked by nearness alone.
    any_gold = profile.track == "retain" and not profile.is_suspect and profile.ceiling is None
    gold_reach = max(_GOLD_REACH, reach) // (_ANY_GOLD_SHRINKS_BY if any_gold else 1)
    return Plan(target, profile.ceiling, reach, reach if floored else policy.hit_size, gold_reach)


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
    # A suspect's votes count for little, so fewer are bought before they are judged again.
    size = math.ceil(policy.hit_size / 2) if profile.is_suspect else policy.hit_size
    # Rounding at random keeps the share right in small HITs, and the number of gold questions unguessable.
    wanted = min(share * size, len(ranked) * share / (1 - share)) + rng.random()
    hidden = choose_gold(profile, gold, int(wanted), rng)
    return rng.permutation(np.concatenate([hidden, ranked[: size - len(hidden)]])).tolist()


def _aim(policy: RoutingPolicy, profile: Profile) -> float:
    """The chance of success that the worker's questions should have."""
    if profile.is_redirected or profile.is_suspect:
        return max(policy.redirect_success, policy.success_floor)
    if profile.track == "retain":
        return _RETAIN_SUCCESS
    # Under a floor, each easy question that a newcomer takes is lost to someone who may have no other.
    return _NEWCOMER_SUCCESS if policy.success_floor else policy.redirect_success


def _ranked(
    policy: RoutingPolicy, profile: Profile, plan: Plan, candidates: Candidates, rng: np.random.Generator
) -> Codes:
    """The ids of the candidates that the worker may have, best first."""
    allowed = candidates.difficulty <= (math.inf if plan.ceiling is None else plan.ceiling)
    if profile.is_redirected:
        chance = success_chance(profile, candidates.difficulty, candidates.options, candidates.difficulty_se)
        allowed &= chance >= policy.success_floor
    order = np.lexsort((rng.random(len(allowed)), _misfit(profile, plan, candidates)))
    return candidates.id[order[allowed[order]]]


def _misfit(profile: Profile, plan: Plan, candidates: Candidates) -> Floats:
    """How badly each candidate suits the worker, in logits of difficulty."""
    gap = candidates.difficulty - plan.target
    started = candidates.votes > 0
    dispute = (candidates.votes > 1) * (1 - candidates.confidence)
    undecided = profile.track == "probation"
    strength = -1.0 if undecided else min(max(profile.ability - _ARBITER, -1), 1)
    # An answer is evidence about a worker only where there is a consensus to compare it with.
    welcome = started * (_STARTED + undecided * candidates.confidence)
    return np.maximum(_TOO_HARD * gap, -gap) - welcome - _DISPUTED * strength * dispute
