"""The chance of each answer being right given the worker's score, in time linear in the answers.

This ratio of elementary symmetric functions does not depend on ability, so it may be taken at the ability
where the observed score is the expected one. There the score's distribution is narrow and its probability is
large, so a few terms of its Fourier series give it to rounding error, and nothing overflows at any length.
"""

from collections.abc import Iterator

import numpy as np

from workers.formats.ordering import stable_order
from workers.stats.answers import Codes, Floats
from workers.stats.rasch.responses import Responses

_NEGLIGIBLE = 25.0
"""Terms below exp(−this) are left out."""

_BLOCK_CELLS = 16_384
"""Small enough for the processor's cache."""


class ScoreCondition:
    """Workers of similar length, laid side by side so that each step works on many at once."""

    def __init__(self, responses: Responses) -> None:
        self._blocks = list(_blocks(responses))

    def chances(self, p: Floats) -> Floats:
        """From each answer's chance at an ability within a standard error of matching the score."""
        padded = np.append(p, 0.0)
        result = np.empty_like(padded)
        for rows, score in self._blocks:
            result[rows] = _given_score(padded[rows], score)
        return np.clip(result[:-1], 1e-12, 1 - 1e-12)


def _blocks(responses: Responses) -> Iterator[tuple[Codes, Codes]]:
    """Row numbers, a column per worker and padded with −1, and those workers' scores."""
    rows = stable_order(responses.worker)
    first_row = np.cumsum(responses.length) - responses.length
    by_length = np.argsort(responses.length, kind="stable")
    lengths = responses.length[by_length]
    start = int(np.searchsorted(lengths, 1))
    while start < len(lengths):
        similar = int(np.searchsorted(lengths, lengths[start] * 5 // 4, side="right"))
        stop = min(similar, start + 1 + _BLOCK_CELLS // int(lengths[start]))
        workers = by_length[start:stop]
        place = np.arange(lengths[stop - 1])[:, None]
        found = rows.take(first_row[workers] + place, mode="clip")
        yield np.where(place < lengths[start:stop], found, -1), responses.score[workers]
        start = stop


def _given_score(p: Floats, score: Codes) -> Floats:
    """p · P(the others sum to score − 1) / P(all sum to score), down each column."""
    variance = p * (1 - p)
    spread = variance.sum(axis=0)
    # The series wraps scores around `period`. That does no harm beyond the possible scores, nor beyond
    # Bernstein's bound on the likely ones. An odd period keeps every factor away from zero.
    possible = max(score.max(), len(p) - score.min()) + 1
    likely = _NEGLIGIBLE / 3 + np.sqrt(_NEGLIGIBLE**2 / 9 + 2 * _NEGLIGIBLE * spread.max())
    period = int(min(possible, likely + np.abs(p.sum(axis=0) - score).max() + 1)) | 1

    others, whole = np.full_like(p, 0.5), np.full(len(score), 0.5)
    for angle in 2 * np.pi / period * np.arange(1, period // 2 + 1):
        turn = np.exp(1j * angle)
        if spread.min() * (1 - turn.real) > _NEGLIGIBLE:
            break
        term = (1 + p * (turn - 1)).prod(axis=0) * np.exp(-1j * angle * score)
        whole += term.real
        # The real part of term · turn / (1 + p · (turn − 1)), without complex division.
        turned = (term * turn).real
        others += (turned + p * (term.real - turned)) / (1 + variance * (2 * turn.real - 2))
    return p * others / whole
