"""The default labels: the mixture's consensus, pooled with confusion matrices and then calibrated.

The mixture knows abilities and difficulties, and wins where data is thin. Confusion matrices know which
classes each worker mixes up. Both take errors to be independent, which real ones are not, so the pooled
log-odds are divided by (effective votes) ** `dependence`.
"""

from functools import reduce

import numpy as np

from workers.stats.answers import Floats
from workers.stats.choices import Choices
from workers.stats.mixture.model import DIFFICULTIES, ONES, Grid, Population, bounded_exp, column
from workers.stats.mixture.votes import Votes, summing

_ROUNDS = 4
"""Few, so that the matrices refine the mixture's consensus and do not wander off to one of their own."""

_SHRINKAGE = 15.0
"""Imagined answers in each row of a worker's matrix, spread as the crowd's are at that worker's accuracy."""

_GOLD_DOUBT = 10.0
"""Imagined gold questions on which the crowd is as overconfident as the default `dependence` says."""

_DEPENDENCES = np.array([0, 0.15, 0.3, 0.45, 0.6, 0.85])


def log_support(choices: Choices, log_wrong: Grid, log_gain: Grid) -> Floats:
    """Per cell: the log-likelihood of the question's votes if it is true, whatever the difficulty."""
    joint = log_gain + log_wrong.take(choices.question, axis=0)
    peak = reduce(np.maximum, joint.T)[:, None]
    return peak[:, 0] + np.log(bounded_exp(joint - peak) @ ONES, dtype=float)


def pooling(votes: Votes, voice: Floats, truth: Floats, support: Floats) -> Floats:
    """Per cell: what to add to `support` to give confusion matrices half the say. Only for shared labels."""
    choices = votes.choices
    # The matrices know nothing of difficulty, which makes them a little too sure.
    shift = (0.8 * _confusion_support(votes, voice, truth) - support) / 2
    return np.where(choices.keys[choices.question] > 0, 0, shift + choices.highest(-shift)[choices.question])


def _confusion_support(votes: Votes, voice: Floats, truth: Floats) -> Floats:
    choices, labels = votes.choices, votes.choices.labels
    entry, diagonal = votes.voter * labels + votes.label, np.eye(labels, dtype=np.float32)
    by_entry, by_question = summing(entry, votes.voters * labels), summing(votes.question, len(choices.start))
    log_prior, weight = choices.log_prior(), column(voice)
    for _ in range(_ROUNDS):
        own = choices.table(truth).astype(np.float32).take(votes.question, axis=0) * weight
        # Voter × given label × true label.
        counts = (by_entry @ own).reshape(votes.voters, labels, labels)
        right, total = np.einsum("vii->v", counts), counts.sum(axis=(1, 2))
        usual = (right.sum() + 1) / (total.sum() + 2)
        odds = (right + 2 * usual) / (total - right + 2 * (1 - usual)) * (1 - usual) / usual
        expected = (counts.sum(axis=0) + 1) * (1 + (odds[:, None, None] - 1) * diagonal)
        counts += _SHRINKAGE * expected / expected.sum(axis=1, keepdims=True)
        # An answer is left out of the matrix that weighs it.
        rates = (counts.reshape(-1, labels).take(entry, axis=0) - own).clip(1e-3)
        rates /= counts.sum(axis=1).take(votes.voter, axis=0) - own
        support = (by_question @ (np.log(rates) * weight))[choices.question, choices.label].astype(float)
        truth = choices.normalise(support + log_prior)
    return support


def strengths(log_gain: Grid) -> Floats:
    """Per vote: (its weight on a middling question, that squared). Summed, they give the effective votes."""
    weight = log_gain[:, len(DIFFICULTIES) // 2].astype(float)
    return np.column_stack([weight, weight**2])


def calibrated(choices: Choices, log_weight: Floats, strength: Floats, dependence: float) -> Floats:
    """Each cell's chance of being true. `strength` has the summed `strengths` of each question."""
    effective = np.maximum(strength[:, 0] ** 2 / np.maximum(strength[:, 1], 1e-12), 1)
    size = np.log(choices.size)
    return choices.normalise((log_weight - size) / (effective**dependence)[choices.question] + size)


def learn_dependence(choices: Choices, log_weight: Floats, strength: Floats) -> float:
    """How far to discount agreement, from how often the crowd alone would have missed the gold.

    `log_weight` is per cell, and ignores the keys.
    """
    default, voted = Population().dependence, strength[:, 0] > 0
    checks, labelled = voted & (choices.keys > 0), voted & (choices.keys == 0)
    if not (checks.any() and labelled.any()):
        return default
    sure = [choices.highest(calibrated(choices, log_weight, strength, each)) for each in _DEPENDENCES]
    discounts = np.array([(sure[0] - each)[labelled].mean() for each in sure])
    right = choices.total(
        choices.accepted * (log_weight >= choices.highest(log_weight)[choices.question] - 1e-4)
    )
    # A lone vote cannot show whether errors go together.
    weight = (1 - strength[:, 1] / np.maximum(strength[:, 0] ** 2, 1e-12)).clip(0) * checks
    excess = weight @ (sure[0] - right.clip(max=1)) + _GOLD_DOUBT * np.interp(
        default, _DEPENDENCES, discounts
    )
    found = np.interp(excess / (weight.sum() + _GOLD_DOUBT), discounts, _DEPENDENCES)
    return float(found) if discounts[-1] > 1e-3 else default
