"""Where honest mistakes go: to a question's distractors, to labels often confused, and to near misses."""

import numpy as np
from scipy.special import gammaln

from workers.stats.answers import Codes, Floats
from workers.stats.choices import REST, Choices
from workers.stats.mixture.votes import Votes

_DISTRACTOR_DOUBT = 2.0
"""Imagined mistakes per wrong option, spread as the project's are, beside those seen on the question."""

_CONFUSION_DOUBT = 5.0
"""Imagined questions per true label, beside those seen in the project."""

_FEW_VOTES = 6.0

_STEP = 0.3
"""How likely a miss on an ordered scale is, at first, against one that is a step nearer."""


def ranks(scale: Codes, labels: int) -> Floats:
    """Per label, and last for `REST`: its place on the scale, or NaN."""
    rank = np.full(labels + 1, np.nan)
    rank[scale] = np.arange(len(scale))
    return rank


def expected_confusion(rank: Floats) -> Floats:
    """True label × mistaken label, before any answers: even, or falling with distance on a scale."""
    distance = np.nan_to_num(np.abs(rank[:-1, None] - rank[:-1]), nan=2.0)
    return _rows(_STEP**distance + 0.01)


def confusions(choices: Choices, truth: Floats, honest: Floats) -> Floats:
    """From each cell's chance of being true and its honest votes. No question counts for more than one."""
    votes, true = choices.table(honest), choices.table(truth)
    wrong = votes @ (1 - np.eye(choices.labels))
    return (true / (wrong + 1)).T @ votes


def learn_confusion(seen: Floats, rank: Floats) -> Floats:
    """From the summed `confusions` of a project's questions."""
    return _rows(seen + _CONFUSION_DOUBT * expected_confusion(rank))


def distraction(
    votes: Votes, truth: Floats, honest: Floats, own: Floats | float, confusion: Floats | None
) -> Floats:
    """Per answer: how much likelier an honest mistake is to land on it than an even one is.

    `honest` counts each cell's honest votes, of which `own` is this answer's and is left out.
    """
    choices = votes.choices
    question = choices.question
    wrong_options = np.maximum(choices.options - np.maximum(choices.keys, 1), 1)[question]
    false = np.maximum(1 - truth, 1e-6)
    usual = 1 / wrong_options
    if confusion is not None:
        offered = choices.table(~choices.accepted) @ confusion.T
        spread = (choices.table(truth) / np.maximum(offered, 1e-9)) @ confusion
        usual = np.where(choices.label == REST, usual, (choices.from_table(spread) / false).clip(1e-3, 1))
    right = np.where(choices.keys[question] > 0, choices.accepted, truth) * honest
    wrong = choices.total(honest)[question] - (choices.total(right)[question] - right) / false
    doubt = _DISTRACTOR_DOUBT * wrong_options
    cell = votes.cell
    share = ((honest + doubt * usual)[cell] - own) / ((np.maximum(wrong, honest) + doubt)[cell] - own)
    # Agreeing with the likely answer earns its credit as a right answer, and not again as a popular mistake.
    return 1 + false[cell] * (share * wrong_options[cell] - 1)


def learn_lure(votes: Votes, truth: Floats, honest: Floats) -> float:
    """How much more often than evenly two honest mistakes on a question are the same one."""
    found = votes.in_parts(lambda part, run: _alike_pairs(part.choices, truth[run.cells], honest[run.cells]))
    excess, room = np.sum(found, axis=0)
    return float(np.clip(excess / (room + 20), 0, 0.8))


def _alike_pairs(choices: Choices, truth: Floats, honest: Floats) -> tuple[float, float]:
    """Of pairs of mistakes: how many more than evenly are alike, and how many more could be."""
    votes = np.where(choices.accepted, 0, honest)
    each, pairs = votes * (votes - 1).clip(0), choices.total(votes * (votes - 1).clip(0))
    wrong = choices.total(votes)[choices.question] - votes
    alike = pairs[choices.question] - each
    unlike = wrong**2 - (choices.total(votes**2)[choices.question] - votes**2)
    # A question with many votes is still one question.
    weight = 1 / (1 + (alike + unlike) / 10)
    # Without a key, mistakes that cluster pass for the truth, so such a question says much less.
    weight *= np.where(choices.keys[choices.question] > 0, truth, 0.3 * np.square(truth**2))
    even = 1 / np.maximum(choices.options - np.maximum(choices.keys, 1), 1)[choices.question]
    return float(weight @ (alike - even * (alike + unlike))), float(weight @ ((1 - even) * (alike + unlike)))


def lure_support(choices: Choices, honest: Floats, lure: float) -> Floats:
    """Per cell: the log-likelihood, if it is true, that the other votes fall as they do, against evenly.

    Where mistakes cluster, a few votes that agree may just have taken the same bait. What many votes
    have in common is left to `labels.calibrated`, or it would be discounted twice.
    """
    if lure < 0.01:
        return np.zeros(len(choices))
    concentration = 1 / lure - 1
    honest = honest * (_FEW_VOTES / np.maximum(choices.total(honest), _FEW_VOTES))[choices.question]
    wrong = choices.total(honest)[choices.question] - honest
    alike = _log_clustering(concentration / (choices.options - 1)[choices.question], honest)
    return choices.total(alike)[choices.question] - alike - _log_clustering(concentration, wrong)


def _log_clustering(concentration: Floats | float, count: Floats) -> Floats:
    count = np.maximum(count, 1)
    return gammaln(concentration + count) - gammaln(concentration) - count * np.log(concentration)


def _rows(weight: Floats) -> Floats:
    weight = weight * (1 - np.eye(len(weight)))
    return weight / weight.sum(axis=1, keepdims=True)
