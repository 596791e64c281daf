"""The default labels: the mixture's consensus, pooled with confusion matrices and then calibrated.

The mixture knows abilities and difficulties, and wins where data is thin. Confusion matrices know which
classes each worker mixes up. Both take errors to be independent, which real ones are not. So `subtypes`
takes over where there are answers enough, and the log-odds are divided by a power of the effective votes.
"""

import numpy as np

from workers.stats import cores
from workers.stats.answers import Floats
from workers.stats.choices import FEW_LABELS, Choices
from workers.stats.mixture import blocks, matrices, subtypes
from workers.stats.mixture.model import DIFFICULTIES, ONES, Grid, Population, across, bounded_exp, row_peaks
from workers.stats.mixture.votes import Run, Votes

_TEMPER = 0.8
"""Matrices know little of difficulty, which makes them somewhat too sure."""

_GOLD_DOUBT = 10.0
"""Imagined gold questions on which the crowd is as overconfident as the default `dependence` says."""

_DEPENDENCES = np.array([0, 0.15, 0.3, 0.45, 0.6, 0.85])


def log_support(choices: Choices, log_wrong: Grid, log_gain: Grid) -> Floats:
    """Per cell: the log-likelihood of the question's votes if it is true, whatever the difficulty."""

    def support(cells: slice) -> Floats:
        joint = log_wrong.take(choices.question[cells], axis=0)
        joint += log_gain[cells]
        peak = row_peaks(joint)
        joint -= across(peak)
        return peak + np.log(bounded_exp(joint) @ ONES, dtype=float)

    return cores.in_runs(support, len(choices), blocks.SIZE)


def pooling(votes: Votes, voice: Floats, truth: Floats, support: Floats, log_weight: Floats) -> Floats:
    """Per cell: what `matrices` and `subtypes` add to `log_weight`. Only for shared labels.

    `log_weight` is the mixture's `support` with its priors, and like the result it ignores the keys.
    """
    choices = votes.choices
    shift = (_TEMPER * matrices.log_support(votes, voice, truth) - support) / 2
    if found := subtypes.weigh(votes, voice):
        log_chance, say = found
        shift += say * (_TEMPER * log_chance - log_weight - shift)
    return shift + choices.spread(choices.highest(-shift))


def strengths(log_gain: Grid) -> Floats:
    """Per vote: (its weight on a middling question, that squared). Summed, they give the effective votes."""
    weight = log_gain[:, len(DIFFICULTIES) // 2].astype(float)
    return np.column_stack([weight, weight**2])


def calibrated(choices: Choices, log_weight: Floats, strength: Floats, dependence: float) -> Floats:
    """Each cell's chance of being true. `strength` has the summed `strengths` of each question."""
    effective = np.maximum(strength[:, 0] ** 2 / np.maximum(strength[:, 1], 1e-12), 1)
    # Among more options, agreement is less often a shared mistake.
    power = dependence * (2 / choices.options.clip(max=FEW_LABELS)) ** 0.25
    size = np.log(choices.size)
    return choices.normalise((log_weight - size) / choices.spread(effective**power) + size)


def learn_dependence(votes: Votes, log_weight: Floats, strength: Floats) -> float:
    """How far to discount agreement, from how often the crowd alone would have missed the gold.

    `log_weight` is per cell, and ignores the keys.
    """
    choices, default, voted = votes.choices, Population().dependence, strength[:, 0] > 0
    checks, labelled = voted & (choices.keys > 0), voted & (choices.keys == 0)
    if not (checks.any() and labelled.any()):
        return default

    def confidence(part: Votes, run: Run) -> tuple[Floats, Floats]:
        """Per question with no discount, and summed over the labelled ones at each."""
        chances = (
            calibrated(part.choices, log_weight[run.cells], strength[run.questions], each)
            for each in _DEPENDENCES
        )
        sure = np.array([part.choices.highest(each) for each in chances])
        return sure[0].copy(), (sure[0] - sure) @ labelled[run.questions]

    sure, lost = zip(*votes.in_parts(confidence), strict=True)
    discounts = np.sum(lost, axis=0) / labelled.sum()
    right = choices.total(
        choices.accepted * (log_weight >= choices.spread(choices.highest(log_weight)) - 1e-4)
    )
    # A lone vote cannot show whether errors go together.
    weight = (1 - strength[:, 1] / np.maximum(strength[:, 0] ** 2, 1e-12)).clip(0) * checks
    excess = weight @ (np.concatenate(sure) - right.clip(max=1)) + _GOLD_DOUBT * np.interp(
        default, _DEPENDENCES, discounts
    )
    found = np.interp(excess / (weight.sum() + _GOLD_DOUBT), discounts, _DEPENDENCES)
    return float(found) if discounts[-1] > 1e-3 else default
