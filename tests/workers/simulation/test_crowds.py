from collections import Counter

import numpy as np
import pytest

from workers.simulation.crowds import (
    SimulatedWorker,
    ability_for,
    make_crowd,
    simulate_project,
    spread_evenly,
)


@pytest.mark.parametrize(("accuracy", "options"), [(0.59, 4), (0.72, 4), (0.9, 2)])
def test_honest_workers_reach_the_accuracy_asked_for(accuracy, options):
    rng = np.random.default_rng(0)
    crowd = make_crowd(rng, 1500, ability=ability_for(accuracy, options))
    answers = simulate_project(rng, crowd, 1500, options=options, per_worker=20, gold_share=1).answers
    assert answers.right.mean() == pytest.approx(accuracy, abs=0.02)


def test_half_of_the_cheats_are_uniform_and_a_sixth_each_of_the_others():
    kinds = Counter(each.kind for each in make_crowd(np.random.default_rng(0), 5, 60))
    assert kinds == {"honest": 5, "uniform": 30, "biased": 10, "constant": 10, "cycling": 10}


@pytest.mark.parametrize("kind", ["uniform", "biased", "constant", "cycling"])
def test_a_cheats_answers_do_not_depend_on_the_truth(kind):
    cheat = SimulatedWorker(kind, favourite=0.9)
    one, other = (
        cheat.answer(np.random.default_rng(0), [truth] * 9, [0] * 9, [2, 3, 4] * 3) for truth in (0, 1)
    )
    assert one.tolist() == other.tolist()
    assert (one < [2, 3, 4] * 3).all()


def test_a_cycling_cheat_steps_through_the_options():
    answers = SimulatedWorker("cycling", favourite=0.5).answer(np.random.default_rng(0), [0] * 5, [0] * 5, 4)
    assert answers.tolist() == [2, 3, 0, 1, 2]


def test_gold_is_spread_evenly_over_difficulty():
    assert spread_evenly(np.arange(9.0)[::-1], 3).tolist() == [7, 4, 1]
