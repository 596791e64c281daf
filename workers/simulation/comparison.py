"""Set-ups compared on the same simulated crowds."""

from collections.abc import Iterable
from functools import reduce
from operator import add

import numpy as np

from workers.simulation.baselines import Baseline, FlatRule
from workers.simulation.marketplace import run
from workers.simulation.outcome import Outcome
from workers.simulation.routed import Routed
from workers.simulation.scenarios import Scenario, World
from workers.stats.routing.policy import RoutingPolicy


def simulate(scenario: Scenario, way: RoutingPolicy | Baseline, seeds: Iterable[int] = (0,)) -> Outcome:
    """One project for each seed, under crowdqc's routing or a baseline, with the totals added up."""
    return reduce(add, (_one_project(scenario, way, seed) for seed in seeds))


def _one_project(scenario: Scenario, way: RoutingPolicy | Baseline, seed: int) -> Outcome:
    world, rng = World(scenario, seed), np.random.default_rng([seed, 1])
    if isinstance(way, Baseline):
        return run(world, FlatRule(world.project, rng, way), rng)
    return run(world, Routed(world.project, rng, way), rng)
