"""Confusion matrices for several subtypes of each class, where workers have answered enough to show them.

Workers who draw the line between two classes in the same wrong place agree with each other, and with one
matrix each they pass for the experts. Here the questions that divide the crowd form a subtype of their own.
The votes fit equally well whichever class it belongs to, so the prior decides: that each worker, however
prolific, is usually right on every subtype. The subtypes follow Li, Rubinstein and Cohn (2019).

That prior is wrong about a crowd that misses one class independently. So the subtypes must explain the votes
better than plain matrices do, and otherwise those take their place.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from workers.stats.answers import Floats, Mask
from workers.stats.mixture.matrices import ballots, chances, possible
from workers.stats.mixture.model import Grid, bounded_exp
from workers.stats.mixture.votes import Votes

_SUBTYPES = 3
_ROUNDS = 100
"""Many, since a subtype drifts only slowly to the class that the prior favours."""

_DOUBT, _USUALLY_RIGHT = 5.0, 0.75
"""Imagined answers by each worker on each subtype, and the share of them that are right."""

_PLAIN_ROUNDS, _PLAIN_DOUBT = 30, 1.0
"""The same for plain matrices, whose prior need not choose a class."""

_GAINS = 0.00045, 0.0007
"""The gain in log-likelihood per answer and fellow vote at which subtypes begin to count, and count fully.

Questions that merely vary in difficulty seldom give much more than the first.
"""

_ENOUGH = 100.0
"""A worker's answers per label, past which their votes begin to give this model a say."""

_SAMPLE = 100_000
"""The most answers × labels that are learned from, or labelled at a time."""


class _Model(NamedTuple):
    log_rates: Grid
    """(Voter, given label) × (subtype, true label)."""
    log_shares: Grid
    """Per (subtype, true label)."""

    def log_weight(self, cast: csr_array, labels: int) -> Grid:
        """Subtype × true label × question."""
        weight = (cast @ self.log_rates).T.copy() + self.log_shares[:, None]
        return weight.reshape(-1, labels, cast.shape[0])

    def belong(self, cast: csr_array, allowed: Mask) -> Grid:
        return chances(self.log_weight(cast, allowed.shape[1]), allowed)

    def log_likelihood(self, cast: csr_array, allowed: Mask) -> float:
        weight = np.where(allowed.T, self.log_weight(cast, allowed.shape[1]), np.float32(-1e9))
        peak = weight.max(axis=(0, 1))
        each = peak + np.log(bounded_exp(weight - peak).sum(axis=(0, 1)))
        return float(each.sum(dtype=float, where=allowed.any(axis=1) & (cast.sum(axis=1) > 0)))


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
    known = 1 - _ENOUGH * labels / answered.clip(_ENOUGH * labels)
    models = _weighted_models(cast[rows], possible(choices)[rows], known.sum())
    table, step = np.zeros((questions, labels)), max(int(questions * share), 1)
    for start in range(0, questions, step):
        block = slice(start, start + step)
        part = cast[block], offered[block]
        table[block] = sum(weight * np.log(model.belong(*part).sum(axis=0)).T for weight, model in models)

    # A class borders on every other, and a few subtypes can describe only some of many borders.
    known /= np.sqrt(labels - 1)
    say, heard = (
        np.bincount(votes.question, each, questions) for each in (known[votes.voter] * voice, voice)
    )
    # An option that has no name has no place in a matrix.
    say *= choices.total(choices.label < 0) == 0
    return table[choices.question, choices.label], (say / heard.clip(1e-9))[choices.question]


def _weighted_models(cast: csr_array, allowed: Mask, prolific: float) -> list[tuple[float, _Model]]:
    """Subtypes as far as errors go together, and plain matrices for the rest. The weights sum to 1."""
    labels = allowed.shape[1]
    tally = cast @ np.tile(np.eye(labels, dtype=np.float32), (cast.shape[1] // labels, 1))
    heard = tally.sum(axis=1)
    backing = tally.T / heard.clip(1e-9)
    # The start is the plain vote, since the mixture's consensus may be what has gone astray.
    start = (backing + 1e-6) * allowed.T
    start /= start.sum(axis=0).clip(1e-9)
    plain = _learn(cast, allowed, start[None], _PLAIN_ROUNDS, _PLAIN_DOUBT)
    # A class is first split by whether none, one or both of two votes drawn at random would be for it.
    thirds = start * [(1 - backing) ** 2, 2 * backing * (1 - backing), backing**2]
    split = _learn(cast, allowed, thirds, _ROUNDS, _DOUBT)

    # Each further rate that is free to move gains a half by chance alone.
    luck = prolific * (_SUBTYPES - 1) * labels * (labels - 1) / 2
    gain = split.log_likelihood(cast, allowed) - plain.log_likelihood(cast, allowed) - luck
    together = float(np.interp(gain / max(heard @ (heard - 1).clip(0), 1), _GAINS, (0, 1)))
    return [(weight, model) for weight, model in ((together, split), (1 - together, plain)) if weight]


def _learn(cast: csr_array, allowed: Mask, start: Grid, rounds: int, doubt: float) -> _Model:
    """By expectation-maximisation. `start` is subtype × true label × question."""
    subtypes, labels, questions = start.shape
    usual = np.where(np.eye(labels), _USUALLY_RIGHT, (1 - _USUALLY_RIGHT) / (labels - 1))
    imagined = np.tile(doubt * usual, subtypes).astype(np.float32)
    by_entry, voted = cast.T.tocsr(), (cast.sum(axis=1) > 0).astype(np.float32)
    belong = start.astype(np.float32)
    for _ in range(rounds):
        flat = belong.reshape(-1, questions)
        # Voter × given label × (subtype, true label).
        counts = (by_entry @ flat.T).reshape(-1, labels, len(flat)) + imagined
        rates, shares = counts / counts.sum(axis=1, keepdims=True), flat @ voted + 0.5
        model = _Model(np.log(rates).reshape(-1, len(flat)), np.log(shares / shares.sum()))
        belong = model.belong(cast, allowed)
    return model
