"""Sorting and counting millions of small whole numbers."""

import numpy as np
from numpy.typing import NDArray


def stable_order(key: NDArray[np.integer]) -> NDArray[np.intp]:
    """A stable `argsort` of keys that are not negative.

    Sorting each key with its row number in the low bits is several times faster, and reads memory in order.
    """
    bits = len(key).bit_length()
    if int(key.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(key, kind="stable")
    packed = key.astype(np.intp)
    packed <<= bits
    packed |= np.arange(len(key))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def distinct(key: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The keys that occur, in order, and how often each does. None may be negative."""
    if key.max(initial=0) > 4 * len(key):
        return np.unique(key, return_counts=True)
    counts = np.bincount(key)
    found = np.flatnonzero(counts > 0)
    return found, counts[found]
