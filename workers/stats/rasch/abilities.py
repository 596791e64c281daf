"""Abilities by maximum likelihood given the difficulties, and how well answers fit them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workers.stats.answers import Floats, Mask
from workers.stats.rasch.responses import Responses

Span = tuple[float, float]
"""The easiest and hardest difficulty of a project's gold, leaving out what everyone got right or wrong."""

BEYOND_SPAN = 1.0
"""How many logits outside the span a question lies when it stands for an infinite difficulty."""


@dataclass(frozen=True)
class Abilities:
    """One entry per worker. NaN without answers; the fit statistics are NaN for extreme scores too."""

    ability: Floats
    ability_se: Floats
    infit: Floats
    outfit: Floats
    person_fit: Floats
    """Snijders' (2001) lz*: about standard normal under the model, and negative for erratic answers."""


def chance(ability: Floats | float, difficulty: Floats | float) -> Floats:
    """Definition 1: the probability of a right answer."""
    return 1 / (1 + np.exp(np.clip(np.subtract(difficulty, ability), -35, 35)))


def estimate_abilities(responses: Responses, difficulty: Floats, span: Span) -> Abilities:
    """Estimate from a difficulty per question.

    As in eRm, questions that everyone got right or wrong are left out, unless a worker answered nothing else.
    """
    inside = ((span[0] <= difficulty) & (difficulty <= span[1]))[responses.question]
    if not inside.all():
        responses = responses.take(inside | (responses.per_worker(inside) == 0)[responses.worker])
    beta = difficulty[responses.question]
    ability = _finite_abilities(responses, beta, span)
    p = chance(ability[responses.worker], beta)
    variance = p * (1 - p)
    information = responses.per_worker(variance)
    counted = responses.mixed[responses.worker]
    infit, outfit = mean_squares(responses.per_worker, responses.right, p, counted)

    # The log-odds of each answer, less the part that estimating the ability has absorbed.
    weight = ratio(responses.per_worker(variance * beta), information)[responses.worker] - beta
    spread = np.sqrt(responses.per_worker(counted * variance * weight**2))
    person_fit = ratio(responses.per_worker((responses.right - p) * weight), spread * (spread > 1e-5))
    return Abilities(ability, np.sqrt(ratio(1.0, information)), infit, outfit, person_fit)


def mean_squares(
    total: Callable[[Floats | Mask], Floats], right: Mask, p: Floats, counted: Mask
) -> tuple[Floats, Floats]:
    """Infit and outfit (Wright and Masters 1982) of the counted answers, summed by `total`."""
    squared, variance = counted * (right - p) ** 2, p * (1 - p)
    return ratio(total(squared), total(counted * variance)), ratio(total(squared / variance), total(counted))


def ratio(numerator: np.ndarray | float, denominator: np.ndarray) -> Floats:
    """NaN where the denominator is zero."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def match_scores(
    responses: Responses, beta: Floats, start: Floats | None = None, tolerance: float = 1e-9
) -> tuple[Floats, Floats]:
    """The abilities at which expected scores equal the observed ones, and each answer's chance there.

    `beta` holds a difficulty per answer. Every score must be mixed. `tolerance` bounds the error both in
    logits and in standard errors, which on a long record are far smaller.
    """
    ability = start
    if ability is None:
        odds = np.maximum(responses.score, 1) / np.maximum(responses.length - responses.score, 1)
        ability = responses.per_worker(beta) / np.maximum(responses.length, 1) + np.log(odds)
    for _ in range(200):
        p = chance(ability[responses.worker], beta)
        expected = responses.per_worker(p)
        information = np.maximum(expected - responses.per_worker(p * p), 1e-12)
        step = (responses.score - expected) / information
        size = np.abs(step)
        if (size * np.sqrt(1 + information)).max(initial=0) < tolerance:
            break
        # The slope changes at most e-fold per logit, so a Newton step damped like this never overshoots.
        ability = ability + np.copysign(np.log1p(size), step)
    return ability, p


def _finite_abilities(responses: Responses, beta: Floats, span: Span) -> Floats:
    """An all-right worker is taken to miss one question beyond the hardest; all-wrong is the mirror image.

    Unlike moving the score by a fraction of a point, this never lets a real miss raise an ability.
    """
    extreme = np.flatnonzero(~responses.mixed & (responses.length > 0))
    all_wrong = responses.score[extreme] == 0
    imagined = np.where(all_wrong, span[0] - BEYOND_SPAN, span[1] + BEYOND_SPAN)
    beta = np.concatenate([beta, imagined])
    padded = Responses(
        np.concatenate([responses.worker, extreme]),
        np.arange(len(beta)),
        np.concatenate([responses.right, all_wrong]),
        responses.workers,
        len(beta),
    )
    return np.where(responses.length > 0, match_scores(padded, beta)[0], np.nan)
