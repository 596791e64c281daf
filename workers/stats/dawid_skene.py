"""Dawid and Skene (1979): the true labels and a confusion matrix per worker, by expectation-maximisation."""

import numpy as np
from scipy.sparse import csr_array

from workers.stats.answers import Answers, Codes, Floats, Mask
from workers.stats.choices import REST, Choices
from workers.stats.results import Progress

_MOST_ROUNDS = 100
_SETTLED = 1e-5
_SMOOTHING, _GOODWILL = 0.01, 0.3
"""Imagined answers in every entry, and on the diagonal, without which a lone vote would mean nothing."""

_CANDIDATES = 32
"""Of a question's labels, only this many of the most chosen can be the true one. It keeps the work linear."""


def dawid_skene(answers: Answers, choices: Choices, progress: Progress | None = None) -> Floats:
    """Per cell: its chance of being true. Gold is held at its key."""
    cell = choices.find(answers.question, answers.label)
    counts = np.bincount(cell, minlength=len(choices))
    allowed = np.where(choices.label == REST, -np.inf, choices.log_prior())
    truth = vote_shares(choices, counts)
    meets, row, diagonal = _confusions(answers, choices, counts, np.isfinite(allowed))
    met = meets.T
    allowed[(np.diff(meets.indptr) == 0) & (choices.total(counts) > 0)[choices.question]] = -np.inf
    allowed[np.isinf(choices.highest(allowed))[choices.question]] = 0
    voted = (choices.total(counts) > 0)[choices.question]
    options, imagined = choices.options.mean(), _SMOOTHING + _GOODWILL * diagonal
    for done in range(_MOST_ROUNDS):
        seen = met @ truth
        rate = (seen + imagined) / (np.bincount(row, seen) + _SMOOTHING * options + _GOODWILL)[row]
        shares = np.bincount(choices.label + 1, truth * voted, choices.labels + 1) + 1
        last, truth = (
            truth,
            choices.normalise(meets @ np.log(rate) + np.log(shares)[choices.label + 1] + allowed),
        )
        if progress:
            progress((done + 1) / _MOST_ROUNDS, "Fitting confusion matrices")
        if np.abs(truth - last).mean() < _SETTLED:
            break
    return truth


def vote_shares(choices: Choices, counts: np.ndarray) -> Floats:
    """Per cell: its share of the question's votes. Gold has its key."""
    weight = np.where(choices.keys[choices.question] > 0, np.isfinite(choices.log_prior()), counts + 1e-12)
    return weight / choices.total(weight)[choices.question]


def _confusions(
    answers: Answers, choices: Choices, counts: np.ndarray, possible: np.ndarray
) -> tuple[csr_array, Codes, Mask]:
    """Cell × (worker, true label, given label): the confusions that a cell's truth would imply.

    Also, for each confusion, its row of a worker's matrix and whether it is on the diagonal.
    """
    order = np.lexsort((-counts, ~possible, choices.question))
    place = np.empty(len(choices), dtype=np.intp)
    place[order] = np.arange(len(choices)) - choices.start[choices.question]
    votes = np.bincount(answers.question, minlength=len(choices.start))
    size = votes[choices.question] * (possible & (place < _CANDIDATES))
    ends = np.append(0, size.cumsum())
    answer = ((votes.cumsum() - votes)[choices.question] - ends[:-1]).repeat(size) + np.arange(ends[-1])
    width = choices.labels
    key = (answers.worker[answer] * width + choices.label.repeat(size)) * width + answers.label[answer]
    space = len(answers.workers) * width**2
    if space <= len(key):
        used = np.bincount(key, minlength=space) > 0
        kinds, code = np.flatnonzero(used), (used.cumsum() - 1)[key]
    else:
        kinds, code = np.unique(key, return_inverse=True)
    row = np.cumsum(np.diff(kinds // width, prepend=-1) != 0) - 1
    return (
        csr_array((np.ones(len(key)), code, ends), shape=(len(choices), len(kinds))),
        row,
        kinds // width % width == kinds % width,
    )
