"""Dawid and Skene (1979): the true labels and a confusion matrix per worker, by expectation-maximisation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array

from workers.stats.answers import Answers, Codes, Floats, Mask
from workers.stats.choices import REST, Choices
from workers.stats.cores import serial_blas
from workers.stats.results import Progress

_MOST_ROUNDS = 100
_SETTLED = 1e-5
_SMOOTHING, _GOODWILL = 0.01, 0.3
"""Imagined answers in every entry, and on the diagonal, without which a lone vote would mean nothing."""

_CANDIDATES = 32
"""Of a question's labels, only this many of the most chosen can be the true one. It keeps the work linear."""


@dataclass(frozen=True)
class _Confusions:
    """The entries of all the workers' matrices, and how they bear on the cells."""

    seen: Callable[[Floats], Floats]
    """From each cell's chance of being true to each entry's expected answers."""
    support: Callable[[Floats], Floats]
    """From each entry's log-rate to each cell's log-likelihood."""
    row: Codes
    diagonal: Mask
    """Both per entry."""
    candidate: Mask
    """Per cell: whether its question's votes are weighed for it."""


@serial_blas()
def dawid_skene(answers: Answers, choices: Choices, progress: Progress | None = None) -> Floats:
    """Per cell: its chance of being true. Gold is held at its key."""
    cell = choices.find(answers.question, answers.label)
    counts = np.bincount(cell, minlength=len(choices))
    allowed = np.where(choices.label == REST, -np.inf, choices.log_prior())
    truth = vote_shares(choices, counts)
    # A worker's matrix is kept whole where it is small, and otherwise only the entries that they can meet.
    whole = choices.shared and len(answers.workers) * choices.labels <= len(answers)
    found = _whole(answers, choices) if whole else _sparse(answers, choices, counts, np.isfinite(allowed))
    voted = choices.spread(choices.total(counts) > 0)
    allowed[voted & ~found.candidate] = -np.inf
    allowed[choices.spread(np.isinf(choices.highest(allowed)))] = 0
    options, imagined = choices.options.mean(), _SMOOTHING + _GOODWILL * found.diagonal
    by_label = csc_array(
        (voted * 1.0, choices.label + 1, np.arange(len(choices) + 1)), (choices.labels + 1, len(choices))
    )
    for done in range(_MOST_ROUNDS):
        seen = found.seen(truth)
        rate = (seen + imagined) / (np.bincount(found.row, seen) + _SMOOTHING * options + _GOODWILL)[
            found.row
        ]
        log_weight = found.support(np.log(rate))
        log_weight += np.roll(np.log(by_label @ truth + 1), -1)[choices.label]
        log_weight += allowed
        change, truth = truth, choices.normalise(log_weight)
        if progress:
            progress((done + 1) / _MOST_ROUNDS, "Fitting confusion matrices")
        change -= truth
        if np.abs(change, out=change).mean() < _SETTLED:
            break
    return truth


def vote_shares(choices: Choices, counts: np.ndarray) -> Floats:
    """Per cell: its share of the question's votes. Gold has its key."""
    weight = np.where(choices.keys[choices.question] > 0, np.isfinite(choices.log_prior()), counts + 1e-12)
    return weight / choices.total(weight)[choices.question]


def _whole(answers: Answers, choices: Choices) -> _Confusions:
    """Entries are worker × given label × true label."""
    labels, workers = choices.labels, len(answers.workers)
    parts = np.ones(len(answers)), (answers.question, answers.worker * labels + answers.label)
    meets = csr_array(parts, shape=(len(choices.start), workers * labels))
    worker, given, true = np.indices((workers, labels, labels), sparse=True)
    return _Confusions(
        seen=lambda truth: (meets.T @ choices.table(truth)).ravel(),
        support=lambda log_rate: choices.from_table(meets @ log_rate.reshape(-1, labels)),
        row=(worker * labels + true + 0 * given).ravel(),
        diagonal=np.tile((given == true).ravel(), workers),
        candidate=choices.label != REST,
    )


def _sparse(answers: Answers, choices: Choices, counts: np.ndarray, possible: Mask) -> _Confusions:
    """Entries are the (worker, true label, given label) that some cell's truth would imply."""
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
    meets = csr_array((np.ones(len(key)), code, ends), shape=(len(choices), len(kinds)))
    return _Confusions(meets.T.dot, meets.dot, row, kinds // width % width == kinds % width, size > 0)
