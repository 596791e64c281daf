"""A confusion matrix per voter, which refines the mixture's consensus. Only for shared labels."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from workers.stats import cores
from workers.stats.answers import Codes, Floats, Mask
from workers.stats.choices import Choices
from workers.stats.mixture.model import Grid, bounded_exp
from workers.stats.mixture.votes import Run, Votes

_ROUNDS = 4
"""Few, so that the matrices do not wander off to a consensus of their own."""

_SHRINKAGE = 15.0
"""Imagined answers in each row of a worker's matrix, spread as the crowd's are at that worker's accuracy."""

_BLOCK = 65_536
"""Answers × labels handled at a time: few enough to stay in the processor's cache."""


def log_support(votes: Votes, voice: Floats, truth: Floats) -> Floats:
    """Per cell: the log-likelihood of the question's votes if it is true. `truth` is the start."""
    choices, labels = votes.choices, votes.choices.labels
    cast = ballots(votes, voice, votes.voter, votes.voters)
    allowed, table = possible(choices), choices.table(truth).astype(np.float32)
    support = np.zeros_like(table)
    blocks = [(run, _by_question(cast, run)) for run in votes.runs(_BLOCK // labels)]

    def update(counts: Grid, totals: Grid, block: tuple[Run, csr_array]) -> None:
        (rows, _, questions), by_question = block
        # An answer is left out of the matrix that weighs it.
        own = by_question.T @ table[questions]
        rates = (counts.take(cast.indices[rows], axis=0) - own).clip(1e-3, np.inf)
        rates /= totals.take(votes.voter[rows], axis=0) - own
        support[questions] = by_question @ np.log(rates, out=rates)
        table[questions] = chances(support[questions].T.copy()[None], allowed[questions])[0].T

    for _ in range(_ROUNDS):
        counts = _shrunk((cast.T @ table).reshape(votes.voters, labels, labels))
        work = partial(update, counts.reshape(-1, labels), np.einsum("vgt->vt", counts))
        cores.each(work, blocks, shared=len(votes) >= cores.SHARED_FROM)
    return choices.from_table(support).astype(float)


def ballots(votes: Votes, voice: Floats, voter: Codes, voters: int) -> csr_array:
    """Question × (voter, given label): how much the vote counts. `voter` is per answer."""
    labels, questions = votes.choices.labels, len(votes.choices.start)
    parts = voice.astype(np.float32), voter * labels + votes.label, votes.first
    return csr_array(parts, shape=(questions, voters * labels))


def possible(choices: Choices, *, keyed: bool = True) -> Mask:
    """Question × label: whether it can be the truth. If `keyed`, on gold only the key can."""
    return choices.table(np.isfinite(choices.log_prior(keyed=keyed))) > 0


def chances(log_weight: Grid, allowed: Mask) -> Grid:
    """Subtype × label × question, as probabilities. Questions come last, since long rows are quick to sum."""
    weight = np.where(allowed.T, log_weight, np.float32(-1e9))
    weight = bounded_exp(weight - weight.max(axis=(0, 1)))
    return weight / weight.sum(axis=(0, 1))


def _shrunk(counts: Grid) -> Grid:
    """Voter × given label × true label, with the imagined answers added."""
    right, total = np.einsum("vii->v", counts), np.einsum("vgt->v", counts)
    usual = (right.sum() + 1) / (total.sum() + 2)
    odds = (right + 2 * usual) / (total - right + 2 * (1 - usual)) * (1 - usual) / usual
    diagonal = np.eye(counts.shape[1], dtype=np.float32)
    expected = (counts.sum(axis=0) + 1) * (1 + (odds[:, None, None] - 1) * diagonal)
    return counts + expected * (_SHRINKAGE / np.einsum("vgt->vt", expected))[:, None]


def _by_question(cast: csr_array, run: Run) -> csr_array:
    """Question × answer: how much the vote counts."""
    rows, _, questions = run
    size, first = rows.stop - rows.start, cast.indptr[questions.start : questions.stop + 1] - rows.start
    parts = cast.data[rows], np.arange(size, dtype=np.int32), first.astype(np.int32)
    return csr_array(parts, shape=(len(first) - 1, size))
