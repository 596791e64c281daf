from dataclasses import replace

import numpy as np
import pytest

from workers.formats.errors import InputError
from workers.simulation.baselines import CONVENTIONAL, STRONG, FlatRule
from workers.simulation.comparison import simulate
from workers.simulation.marketplace import run
from workers.simulation.routed import Routed
from workers.simulation.scenarios import TWISTS, Scenario, World
from workers.stats.routing.policy import RoutingPolicy

SMALL = Scenario(questions=300, gold=100, at_once=6)


def finished(scenario, make, way):
    world, rng = World(scenario, 0), np.random.default_rng(0)
    setup = make(world.project, rng, way)
    return setup, run(world, setup, rng)


@pytest.mark.parametrize(("accuracy", "options"), [(0.59, 4), (0.72, 4), (0.85, 2)])
def test_the_crowd_is_as_stated(accuracy, options):
    world = World(Scenario(honest_accuracy=accuracy, options=options, hint_correlation=0.7), 0)
    everything = np.arange(len(world.truth))
    honest = np.flatnonzero(~world.is_cheat)[:200]
    right = np.mean([world.answer(worker, everything) == world.truth for worker in honest])
    assert right == pytest.approx(accuracy, abs=0.015)
    assert world.is_cheat[:100].sum() == 30
    assert np.corrcoef(world.project.hints, world.difficulty)[0, 1] == pytest.approx(0.7, abs=0.04)


def test_the_conventional_set_up_buys_five_votes_from_workers_who_pass():
    setup, outcome = finished(replace(SMALL, gold=300), FlatRule, CONVENTIONAL)
    kept = [given for worker, given in setup.answers.items() if worker not in setup.excluded]
    assert {sum(question in given for given in kept) for question in range(SMALL.questions)} == {5}
    assert outcome.gold_share == pytest.approx(0.4, abs=0.03)


def test_the_strong_baseline_stops_early_on_agreement():
    setup, outcome = finished(SMALL, FlatRule, STRONG)
    votes = setup.votes[: SMALL.questions]
    assert votes.min() == 2 < votes.max()
    assert outcome.accuracy > 0.9


def test_nobody_sees_a_question_twice_and_no_lease_is_left():
    class Watched(Routed):
        def submit(self, worker, questions, labels):
            assert not set(questions.tolist()) & set(self.answers[worker])
            super().submit(worker, questions, labels)

    setup, outcome = finished(SMALL, Watched, RoutingPolicy())
    assert (outcome.left_open, setup.leased.sum()) == (0, 0)
    assert setup.votes[: SMALL.questions].min() >= 2


def test_routing_costs_far_less_than_the_conventional_set_up_and_keeps_honest_workers():
    scenario = replace(SMALL, questions=800)
    # One project's accuracy varies by over a point from seed to seed.
    ours, usual = (simulate(scenario, way, range(3)) for way in (RoutingPolicy(), CONVENTIONAL))
    assert ours.cost < 0.75 * usual.cost
    assert ours.accuracy > usual.accuracy - 0.025
    assert ours.honest_kept > 0.95 > 0.6 > usual.honest_kept


def test_hints_and_a_floor_give_redirected_workers_questions_they_get_right():
    scenario = replace(SMALL, questions=800, hint_correlation=0.7)
    outcome = simulate(scenario, RoutingPolicy(success_floor=0.82))
    assert outcome.redirected_accuracy > 0.76
    assert outcome.turned_away > 0 == outcome.left_open


def test_400_workers_finish_a_project_that_has_only_20_gold_questions():
    outcome = simulate(Scenario(questions=2000, gold=20, workers=400, at_once=400, stay=30), RoutingPolicy())
    assert outcome.left_open == 0
    assert outcome.accuracy > 0.9


@pytest.mark.parametrize("twist", TWISTS)
def test_a_crowd_that_breaks_the_model_still_finishes(twist):
    outcome = simulate(replace(SMALL, questions=150, twist=twist), RoutingPolicy())
    assert outcome.left_open == 0
    assert outcome.accuracy > 0.8


def test_a_project_that_runs_out_of_workers_says_what_is_left():
    outcome = simulate(replace(SMALL, workers=1), RoutingPolicy())
    assert outcome.left_open == SMALL.questions


def test_a_seed_repeats_its_result():
    scenario = replace(SMALL, questions=60)
    assert simulate(scenario, RoutingPolicy(), [3]) == simulate(scenario, RoutingPolicy(), [3])


def test_an_accuracy_below_guessing_is_refused():
    with pytest.raises(InputError, match=r"honest accuracy must be from 0\.52"):
        Scenario(options=2, honest_accuracy=0.4)
