"""Confusion matrices for several subtypes of each class, where workers have answered enough to show them.

Workers who draw the line between two classes in the same wrong place agree with each other, and with one
matrix each they pass for the experts. Here the questions that divide the crowd form a subtype of their own.
The votes fit equally well whichever class it belongs to, so the prior decides: that each worker, however
prolific, is usually right on every subtype. The subtypes follow Li, Rubinstein and Cohn (2019).
"""

import numpy as np
from scipy.sparse import csr_array

from workers.stats.answers import Floats, Mask
from workers.stats.mixture.matrices import ballots, chances, possible
from workers.stats.mixture.model import Grid
from workers.stats.mixture.votes import Votes

_SUBTYPES = 3
_ROUNDS = 100
"""Many, since a subtype drifts only slowly to the class that the prior favours."""

_DOUBT, _USUALLY_RIGHT = 5.0, 0.75
"""Imagined answers by each worker on each subtype, and the share of them that are right."""

_ENOUGH = 100.0
"""A worker's answers per label, past which their votes begin to give this model a say."""

_SAMPLE = 100_000
"""The most answers × labels that are learned from, or labelled at a time."""


def weigh(votes: Votes, voice: Floats) -> tuple[Floats, Floats] | None:
    """Per cell: its log-probability of being true, and this model's say from 0 to 1. Only for shared labels.

    None if nobody has answered enough.
    """
    choices, labels = votes.choices, votes.choices.labels
    questions = len(choices.start)
    share = _SAMPLE / (len(votes) * labels)
    sampled = np.random.default_rng(0).random(questions) < share
    answered = votes.per_voter(voice * sampled[votes.question])
    if answered.max() <= _ENOUGH * labels:
        return None

    # Those with fewer answers than a voter has rows share one set of matrices, which bounds the work.
    regular = answered >= _SUBTYPES * labels
    cast = ballots(votes, voice, (regular.cumsum() * regular)[votes.voter], int(regular.sum()) + 1)
    rows, offered = np.flatnonzero(sampled), possible(choices, keyed=False)
    log_rates, log_shares = _learn(cast[rows], possible(choices)[rows])
    table, step = np.zeros((questions, labels)), max(int(questions * share), 1)
    for start in range(0, questions, step):
        block = slice(start, start + step)
        table[block] = np.log(_belong(cast[block], log_rates, log_shares, offered[block]).sum(axis=0)).T

    # A class borders on every other, and a few subtypes can describe only some of many borders.
    known = (1 - _ENOUGH * labels / answered.clip(_ENOUGH * labels)) / np.sqrt(labels - 1)
    say, heard = (
        np.bincount(votes.question, each, questions) for each in (known[votes.voter] * voice, voice)
    )
    # An option that has no name has no place in a matrix.
    say *= choices.total(choices.label < 0) == 0
    return table[choices.question, choices.label], (say / heard.clip(1e-9))[choices.question]


def _learn(cast: csr_array, allowed: Mask) -> tuple[Grid, Grid]:
    """By expectation-maximisation: the logarithms of each voter's rates, and of the subtypes' shares."""
    questions, labels = allowed.shape
    same = np.eye(labels, dtype=np.float32)
    imagined = _DOUBT * np.where(same, _USUALLY_RIGHT, (1 - _USUALLY_RIGHT) / (labels - 1)).astype(np.float32)
    tally = cast @ np.tile(same, (cast.shape[1] // labels, 1))
    backing = (tally / tally.sum(axis=1, keepdims=True).clip(1e-9)).T
    # The start is the plain vote, since the mixture's consensus may be what has gone astray.
    start = (backing + 1e-6) * allowed.T
    start /= start.sum(axis=0).clip(1e-9)
    # A class is first split by whether none, one or both of two votes drawn at random would be for it.
    belong = (start * [(1 - backing) ** 2, 2 * backing * (1 - backing), backing**2]).astype(np.float32)
    by_entry, voted = cast.T.tocsr(), tally.any(axis=1).astype(np.float32)
    for _ in range(_ROUNDS):
        flat = belong.reshape(-1, questions)
        # Voter × given label × (subtype, true label).
        counts = (by_entry @ flat.T).reshape(-1, labels, len(flat)) + np.tile(imagined, _SUBTYPES)
        log_rates = np.log(counts / counts.sum(axis=1, keepdims=True)).reshape(-1, len(flat))
        log_shares = np.log(flat @ voted + 0.5)
        belong = _belong(cast, log_rates, log_shares, allowed)
    return log_rates, log_shares


def _belong(cast: csr_array, log_rates: Grid, log_shares: Grid, allowed: Mask) -> Grid:
    """Subtype × true label × question: the chances."""
    weight = (cast @ log_rates).T.copy() + log_shares[:, None]
    return chances(weight.reshape(_SUBTYPES, *allowed.T.shape), allowed)
