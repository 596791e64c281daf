"""Splitting normalised text into words and hashing them, a whole batch of texts at a time."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tasks_moderation.learning.normalising import UNSPACED, CharacterTable, code_points

Hashes = NDArray[np.uint64]

SPACE, SYMBOL, LETTER, IDEOGRAPH, MARK = range(5)
"""Kinds of character. An ideograph is any letter of a script written without spaces."""

_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_ODD = np.uint64(0x9E3779B97F4A7C15)


def _kind(character: str) -> int:
    if unicodedata.category(character).startswith("M"):
        return MARK
    if character.isalnum():
        return IDEOGRAPH if _IS_UNSPACED(character) else LETTER
    return SPACE if character.isspace() else SYMBOL


kinds_of = CharacterTable(_kind)


def mix(hashes: Hashes) -> Hashes:
    """Scramble, so that every bit of the result depends on every bit of the input."""
    hashes = hashes * _ODD
    hashes ^= hashes >> np.uint64(29)
    hashes *= _ODD
    return hashes


@dataclass(frozen=True)
class Tokens:
    """Words, single symbols, and single letters of the scripts without spaces."""

    start: NDArray[np.intp]
    end: NDArray[np.intp]
    kind: NDArray[np.int8]
    hash: Hashes


def tokenise(normalised: str) -> Tokens:
    codes = code_points(normalised)
    kinds = kinds_of(codes)
    before = np.insert(kinds, 0, SPACE)[:-1]
    goes_on = ((kinds == MARK) & (before != SPACE)) | (
        (kinds == LETTER) & ((before == LETTER) | (before == MARK))
    )
    start = np.flatnonzero(~goes_on)
    length = np.diff(start, append=len(codes))
    place = np.arange(len(codes)) - np.repeat(start, length)
    hashes = np.add.reduceat(mix(((place << 21) | codes).view(np.uint64)), start)
    kept = kinds[start] != SPACE
    return Tokens(start[kept], (start + length)[kept], kinds[start[kept]], hashes[kept])
