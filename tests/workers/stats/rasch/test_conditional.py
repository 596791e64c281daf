import numpy as np
import pytest
from numpy.testing import assert_allclose

from workers.stats.rasch import Responses
from workers.stats.rasch.abilities import match_scores
from workers.stats.rasch.conditional import ScoreCondition


def log_symmetric_function(log_easiness, order):
    """By the textbook recursion."""
    values = np.append(0.0, np.full(order, -np.inf))
    for each in log_easiness:
        values[1:] = np.logaddexp(values[1:], values[:-1] + each)
    return values[order]


@pytest.mark.parametrize("spread", [0, 1, 6])
def test_chances_equal_the_ratio_of_elementary_symmetric_functions_at_any_length(spread):
    shapes = [(2, 1), (7, 3), (8, 7), (60, 1), (64, 30), (70, 66), (1500, 2), (1600, 900)]
    worker = np.repeat(np.arange(len(shapes)), [length for length, _ in shapes])
    right = np.concatenate([np.arange(length) < score for length, score in shapes])
    beta = np.random.default_rng(0).normal(0, spread, len(worker))
    responses = Responses(worker, np.arange(len(worker)), right, len(shapes), len(worker))

    chances = ScoreCondition(responses).chances(match_scores(responses, beta, tolerance=0.5)[1])

    assert_allclose(responses.per_worker(chances), responses.score, atol=1e-7)
    for code, (_, score) in enumerate(shapes):
        own = -beta[worker == code]
        exact = own[0] + log_symmetric_function(own[1:], score - 1) - log_symmetric_function(own, score)
        assert chances[worker == code][0] == pytest.approx(np.exp(exact), abs=1e-9)
