"""Counting the words, word pairs and character runs of many texts at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tasks_moderation.learning.normalising import normalise, original_spans
from tasks_moderation.learning.tokens import SYMBOL, Hashes, Tokens, mix, tokenise

BITS = 21
COLUMNS = 1 << BITS
"""Terms are hashed into this many columns, so counting needs no vocabulary."""

_BATCH_TEXTS = 1 << (32 - BITS)
_BATCH_CHARACTERS = 100_000


@dataclass(frozen=True)
class Occurrences:
    """Each use of a term in a batch. Places count from the start of the batch's normalised text."""

    row: NDArray[np.intp]
    hash: Hashes
    start: NDArray[np.intp]
    end: NDArray[np.intp]

    @cached_property
    def column(self) -> NDArray[np.uint32]:
        return (mix(self.hash) >> np.uint64(64 - BITS)).astype(np.uint32)


class Batch:
    """A few texts, normalised and laid end to end."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        normalised = [normalise(text) + "\n" for text in texts]
        self.normalised = "".join(normalised)
        self.starts = np.cumsum([0, *map(len, normalised)])

    @cached_property
    def tokens(self) -> Tokens:
        return tokenise(self.normalised)

    def runs(self, longest: int) -> Occurrences:
        """Every run of up to `longest` words, symbols aside."""
        tokens = self.tokens
        kept = np.flatnonzero(tokens.kind != SYMBOL)
        start, end, single = tokens.start[kept], tokens.end[kept], tokens.hash[kept]
        row = np.repeat(np.arange(len(self.texts)), np.diff(np.searchsorted(start, self.starts)))
        parts, hashes = [(row, single, start, end)], single
        for extra in range(1, longest):
            hashes = mix(hashes[:-1]) + single[extra:]
            first = np.flatnonzero(row[:-extra] == row[extra:])
            parts.append((row[first], hashes[first], start[first], end[first + extra]))
        return Occurrences(*map(np.concatenate, zip(*parts, strict=True)))

    def count(self, found: Occurrences) -> csr_array:
        """Text × column."""
        cells, counts = np.unique(found.row.astype(np.uint32) << BITS | found.column, return_counts=True)
        ends = np.searchsorted(cells >> BITS, np.arange(len(self.texts) + 1, dtype=np.uint32))
        parts = (
            counts.clip(max=255).astype(np.uint8),
            (cells % COLUMNS).astype(np.int32),
            ends.astype(np.int32),
        )
        return csr_array(parts, shape=(len(self.texts), COLUMNS))

    def quote(self, row: int, spans: NDArray[np.intp]) -> list[str]:
        """The (start, end) rows of `spans` as the original text spells them."""
        text = self.texts[row]
        return [
            " ".join(text[a:b].split()) for a, b in original_spans(text, spans - self.starts[row]).tolist()
        ]


Channel = Callable[[Batch], Occurrences]
"""One way of cutting text into terms."""


def batches(texts: Sequence[str]) -> Iterator[slice]:
    """Stretches of `texts` small enough for their arrays to stay in the processor's cache."""
    start = size = 0
    for at, text in enumerate(texts, 1):
        size += len(text)
        if size >= _BATCH_CHARACTERS or at - start == _BATCH_TEXTS or at == len(texts):
            yield slice(start, at)
            start, size = at, 0
