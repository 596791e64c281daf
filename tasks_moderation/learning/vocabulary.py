"""How much each term counts, and postings as vectors of weighted terms."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tasks_moderation.learning.facts import Group
from tasks_moderation.learning.features import CHANNELS, Features, Recipe
from tasks_moderation.learning.terms import COLUMNS, COUNT_BITS, Counts
from workers.stats.answers import Codes, Mask

_TERMS_AT_ONCE = 1_000_000
_SUBLINEAR = 1 + np.log(np.arange(1 << COUNT_BITS).clip(min=1))
_SMOOTHING = 2.0
_LEAST_LEAN = 0.3


def stretches(terms: Sequence[Counts], size: int = _TERMS_AT_ONCE) -> Iterator[Codes]:
    """The rows, in runs of about `size` terms."""
    stretch = np.cumsum([len(counts) + 100 for counts in terms]) // size
    yield from np.split(np.arange(len(terms)), np.flatnonzero(np.diff(stretch)) + 1)


def _postings_with(terms: Sequence[Counts]) -> NDArray[np.int32]:
    found = np.zeros(COLUMNS, dtype=np.int32)
    for rows in stretches(terms):
        np.add.at(found, np.concatenate([terms[row] for row in rows]) >> COUNT_BITS, np.int32(1))
    return found


@dataclass(frozen=True)
class Vocabulary:
    """The terms met in training. Each array ends with an entry that stands for all other terms."""

    recipe: Recipe
    columns: NDArray[np.int32]
    scale: NDArray[np.float32]
    lean: NDArray[np.float16]
    """The log of how many times more common a term is in improper postings than in proper ones."""

    @classmethod
    def fit(cls, features: Features, improper: Mask, groups: Collection[Group]) -> Self:
        bad, good = (_postings_with(features[np.flatnonzero(side)].terms) for side in (improper, ~improper))
        used = (bad | good) > 0
        for channel in CHANNELS[features.recipe]:
            if channel.group not in groups:
                used[channel.first_column : channel.first_column + (1 << channel.bits)] = False
        columns = np.flatnonzero(used)
        bad, good = np.append(bad[columns], 0), np.append(good[columns], 0)
        share = improper.mean()
        lean = np.log((bad / share + _SMOOTHING) / (good / (1 - share) + _SMOOTHING))
        # Rare terms count for more, and so do those that lean to either label (Wang and Manning 2012).
        scale = (1 + np.log((1 + len(features)) / (1 + bad + good))) * np.sqrt(np.abs(lean) + _LEAST_LEAN)
        ended = np.append(columns, COLUMNS).astype(np.int32)
        return cls(features.recipe, ended, scale.astype(np.float32), lean.astype(np.float16))

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def _places(self) -> NDArray[np.int32]:
        places = np.full(COLUMNS, len(self) - 1, dtype=np.int32)
        places[self.columns[:-1]] = np.arange(len(self) - 1)
        return places

    def vectors(self, terms: Sequence[Counts]) -> csr_array:
        """Posting × term: present or not in the paper's recipe, and otherwise weighted channel by channel."""
        packed, lengths = np.concatenate(terms), list(map(len, terms))
        columns = packed >> COUNT_BITS
        places = self._places.take(columns)
        if self.recipe == "paper":
            data = np.ones(len(places))
        else:
            data = _SUBLINEAR.take(packed.astype(np.uint8)) * self.scale.take(places)
            data *= self._unit_lengths(data, columns, lengths)
        data[places == len(self) - 1] = 0
        ends = np.cumsum([0, *lengths], dtype=np.int32)
        return csr_array((data, places, ends), shape=(len(terms), len(self)))

    def _unit_lengths(self, data: np.ndarray, columns: np.ndarray, lengths: list[int]) -> np.ndarray:
        """For each term, the factor that brings its channel's part of the posting to the channel's weight."""
        channels = CHANNELS[self.recipe]
        keys = np.repeat(np.arange(len(lengths)) * COLUMNS, lengths) + columns
        firsts = np.add.outer(np.arange(len(lengths)) * COLUMNS, [each.first_column for each in channels])
        starts = np.searchsorted(keys, firsts.ravel())
        sizes = np.diff(starts, append=len(data))
        weights = np.tile([each.weight for each in channels], len(lengths))[sizes > 0]
        return np.repeat(weights / np.sqrt(np.add.reduceat(data * data, starts[sizes > 0])), sizes[sizes > 0])
