"""A question's likely difficulty before its votes, from its hint, group and text.

Votes reveal difficulty too late to route on, so the weight of each clue is learned from answered questions
and applied to all. Each call takes a Newton step on the likelihood of the answers, which stays right although
easy questions get fewer votes and go to weaker workers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from workers.stats.answers import Floats
from workers.stats.routing.text_difficulty import text_effect

SPREAD = 1.3
"""The standard deviation of difficulty where nothing is known."""

_HINT_CORRELATION = 0.5
_HINT_WEIGHT_SD = 0.5
_GROUP_VARIANCES = np.geomspace(0.01, 2, 12)
_LEAST_UNEXPLAINED = 0.3
_ROUNDS = 5


@dataclass(frozen=True)
class Difficulties:
    """A belief about each question's difficulty, in logits."""

    mean: Floats
    sd: Floats


def difficulty_prior(
    hints: ArrayLike,
    groups: Sequence[str] = (),
    texts: Sequence[str] = (),
    *,
    prior: Difficulties | None = None,
    fitted: Difficulties | None = None,
) -> Difficulties:
    """The prior for every question of a project, gold included.

    A missing hint is NaN or None, and a missing group is empty. Only the order of the hints matters.
    `fitted` is the latest estimate of each difficulty (NaN where unanswered), and `prior` is the one that it
    started from. With no answers yet, hints are believed in part, and groups and text not at all.
    """
    hint = _normal_scores(np.asarray(hints, dtype=float))
    size = len(hint)
    if not size:
        return Difficulties(hint, hint)
    weight, pull = _evidence(prior, fitted) if prior and fitted else (np.zeros(size), np.zeros(size))
    group = _group_codes(groups) if len(groups) else np.zeros(size, dtype=np.intp)
    by_group = np.zeros(size)
    for _ in range(_ROUNDS):
        by_hint = _hint_effect(hint, weight, pull - weight * by_group)
        by_group = _group_effect(group, weight, pull - weight * by_hint)
    mean = by_hint + by_group
    if len(texts):
        mean += text_effect(texts, weight, pull - weight * mean)
    # The scale's zero is the project's average question.
    mean -= mean.mean()
    unexplained = max(SPREAD**2 - mean.var(), _LEAST_UNEXPLAINED * SPREAD**2)
    return Difficulties(mean, np.full(size, np.sqrt(unexplained)))


def _evidence(prior: Difficulties, fitted: Difficulties) -> tuple[Floats, Floats]:
    """A question's answers as a noisy reading of its prior mean: the precision, and precision × reading."""
    slope = np.nan_to_num((fitted.mean - prior.mean) / prior.sd**2)
    weight = np.nan_to_num((1 - (fitted.sd / prior.sd) ** 2) / prior.sd**2).clip(min=0)
    return weight, weight * prior.mean + slope


def _normal_scores(hints: Floats) -> Floats:
    """Ranks on a normal scale, so that no unit or outlier matters. A missing hint is average."""
    scores = np.zeros(len(hints))
    known = ~np.isnan(hints)
    _, value, counts = np.unique(hints[known], return_inverse=True, return_counts=True)
    if len(counts) > 1:
        from scipy.special import ndtri

        ranked = ndtri((counts.cumsum() - counts / 2) / counts.sum())[value]
        scores[known] = (ranked - ranked.mean()) / ranked.std()
    return scores


def _hint_effect(hint: Floats, weight: Floats, pull: Floats) -> Floats:
    design = np.column_stack([np.ones(len(hint)), hint])
    precision = np.diag([1.0, _HINT_WEIGHT_SD**-2])
    expected = precision @ [0, _HINT_CORRELATION * SPREAD]
    return design @ np.linalg.solve(design.T * weight @ design + precision, design.T @ pull + expected)


def _group_codes(groups: Sequence[str]) -> np.ndarray:
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(name, len(codes)) for name in groups], dtype=np.intp)


def _group_effect(group: np.ndarray, weight: Floats, pull: Floats) -> Floats:
    """Group means, shrunk by however much groups turn out to differ."""
    weights, pulls = np.bincount(group, weight), np.bincount(group, pull)
    likelihoods = [
        np.sum(pulls**2 / (weights + 1 / variance) - np.log1p(weights * variance))
        for variance in _GROUP_VARIANCES
    ]
    return (pulls / (weights + 1 / _GROUP_VARIANCES[np.argmax(likelihoods)]))[group]
