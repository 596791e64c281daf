"""Counting the terms of many postings at once: words, word pairs, runs of characters and of their shapes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tasks_moderation.learning.facts import Group, prose_of
from tasks_moderation.learning.normalising import CharacterTable, code_points, normalise
from tasks_moderation.learning.postings import Posting
from tasks_moderation.learning.tokens import IDEOGRAPH, LETTER, MARK, SYMBOL, Hashes, kinds_of, mix, tokenise
from workers.stats.answers import Codes

BITS = 21
COLUMNS = 1 << BITS
"""Terms are hashed into this many columns, so counting needs no vocabulary."""
COUNT_BITS = 8

Counts = NDArray[np.uint32]
"""One posting's terms in column order, each as `column << COUNT_BITS | count`: four bytes a term."""

_BATCH_POSTINGS = 1 << (32 - BITS)
_BATCH_CHARACTERS = 100_000
# A long text has words enough. Spelling and layout are read from its opening only, which bounds their cost.
_SPELLED, _SHAPED = 500, 1500


@dataclass(frozen=True)
class Runs:
    """Each use of a term, with its text's row and its first and last unit (a token or character)."""

    row: Codes
    hash: Hashes
    first: Codes
    last: Codes

    @classmethod
    def of(cls, units: Hashes, row: Codes, lengths: Sequence[int]) -> "Runs":
        """Every run of so many units that stays within one row."""
        parts, hashes = [], units
        for extra in range(max(lengths)):
            if extra:
                hashes = mix(hashes[:-1]) + units[extra:]
            if extra + 1 in lengths:
                first = np.flatnonzero(row[: len(hashes)] == row[extra:])
                parts.append((row[first], hashes[first], first, first + extra))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def _rows(texts: Sequence[str]) -> Codes:
    return np.repeat(np.arange(len(texts)), list(map(len, texts)))


class Passage:
    """Texts normalised, laid end to end and split into tokens."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.normalised = [normalise(text) + "\n" for text in texts]
        self.starts = np.cumsum([0, *map(len, self.normalised)])
        self.tokens = tokenise("".join(self.normalised))
        self.row = np.repeat(np.arange(len(texts)), np.diff(np.searchsorted(self.tokens.start, self.starts)))

    @cached_property
    def words(self) -> Runs:
        kept = np.flatnonzero(self.tokens.kind != SYMBOL)
        return Runs(self.row[kept], self.tokens.hash[kept], kept, kept)

    @cached_property
    def words_and_pairs(self) -> Runs:
        return Runs.of(self.tokens.hash, self.row, (1, 2))


def _shape(character: str) -> int:
    """A for a capital, a for another letter, 9 for a digit, z for an ideograph; 0 for what shows nothing."""
    plain = normalise(character)[:1]
    kind = kinds_of(code_points(plain))[0] if plain else MARK
    if kind == LETTER:
        return ord("9" if plain.isdigit() else "A" if character.isupper() else "a")
    if kind in (IDEOGRAPH, MARK):
        return ord("z") if kind == IDEOGRAPH else 0
    return ord(plain) if plain.isascii() else ord("B") + ord(plain) % 24


_shapes = CharacterTable(_shape)


class Batch:
    """A few postings, and the ways of cutting them into terms."""

    def __init__(self, postings: Sequence[Posting], sensitive: bool) -> None:
        self.postings = postings
        self.sensitive = sensitive
        self.text = Passage([each.text + prose_of(each, "task facts", sensitive) for each in postings])

    def spellings(self) -> Runs:
        openings = [" " + text[:_SPELLED] for text in self.text.normalised]
        return Runs.of(code_points("".join(openings)).astype(np.uint64), _rows(openings), (4,))

    def shapes(self) -> Runs:
        """`Earn $500!` reads `Aa $999!`. Layout tells of a writer whatever the subject."""
        shapes = _shapes(code_points("".join(self.text.texts)))
        shown = np.flatnonzero(shapes)
        shapes, row = shapes[shown], _rows(self.text.texts)[shown]
        firsts = np.searchsorted(row, np.arange(len(self.postings)))
        place = np.arange(len(row)) - firsts[row]
        is_letter = (shapes == ord("a")) | (shapes == ord("A")) | (shapes == ord("z"))
        kept = (place < _SHAPED) & ~(is_letter & (shapes == np.roll(shapes, 1)) & (place > 0))
        return Runs.of(shapes[kept].astype(np.uint64), row[kept], (2, 3, 5))

    def titles(self) -> Runs:
        return Passage([each.title for each in self.postings]).words_and_pairs

    def profiles(self) -> Runs:
        return Passage([prose_of(each, "requester facts", self.sensitive) for each in self.postings]).words

    def count(self, channels: Sequence["Channel"]) -> list[Counts]:
        uses = np.concatenate([channel.cells(channel.cut(self)) for channel in channels])
        cells, counts = np.unique(uses, return_counts=True)
        packed = (cells % COLUMNS) << COUNT_BITS | counts.clip(max=(1 << COUNT_BITS) - 1).astype(np.uint32)
        return np.split(
            packed, np.searchsorted(cells, np.arange(1, len(self.postings), dtype=np.uint32) << BITS)
        )


@dataclass(frozen=True)
class Channel:
    """One way of cutting postings into terms, with its own stretch of columns."""

    cut: Callable[[Batch], Runs]
    first_column: int
    bits: int
    weight: float
    """The length of its part of a posting's vector."""
    group: Group = "task text"

    def cells(self, runs: Runs) -> NDArray[np.uint32]:
        """`row << BITS | column` for each use."""
        column = (mix(runs.hash) >> np.uint64(64 - self.bits)).view(np.int64) + self.first_column
        return (runs.row << BITS | column).astype(np.uint32)


BAG_OF_WORDS = (Channel(lambda batch: batch.text.words, 0, 20, 1.0),)
RICH_TEXT = (
    Channel(lambda batch: batch.text.words_and_pairs, 0, 20, 1.0),
    Channel(Batch.spellings, 4 << 18, 18, 0.7),
    Channel(Batch.shapes, 5 << 18, 18, 0.5),
    Channel(Batch.titles, 6 << 18, 18, 0.4),
    Channel(Batch.profiles, 7 << 18, 18, 0.4, "requester facts"),
)
"""The first channel of each set is made of words, which reasons can quote."""


def batches(postings: Sequence[Posting]) -> Iterator[slice]:
    """Stretches of `postings` small enough for their arrays to stay in the processor's cache."""
    start = size = 0
    for at, posting in enumerate(postings, 1):
        size += len(posting.text)
        if size >= _BATCH_CHARACTERS or at - start == _BATCH_POSTINGS or at == len(postings):
            yield slice(start, at)
            start, size = at, 0
