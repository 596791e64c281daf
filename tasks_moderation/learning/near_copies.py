"""MinHash fingerprints: finding a posting's near-copies, in a database or in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tasks_moderation.learning.normalising import normalise
from tasks_moderation.learning.phrases import skeleton
from tasks_moderation.learning.postings import Posting
from tasks_moderation.learning.tokens import mix

NEAR = 0.5
"""The similarity from which two postings are near-copies."""

_VALUES, _BANDS, _BAND_WIDTH = 96, 20, 3
# Counted in UTF-8 bytes, a shingle is six Latin letters or two ideographs, which say about as much.
_SHINGLE_BITS = np.uint64(48)
_MULTIPLIERS = (mix(np.arange(1, _VALUES + 1, dtype=np.uint64)) >> np.uint64(32)).astype(np.uint32) | 1
_CHUNK = 4096


@dataclass(frozen=True)
class Fingerprint:
    bands: tuple[int, ...]
    """Keys that fit a signed 64-bit column. Near-copies almost always share one; a blank posting has none."""
    signature: bytes
    """For `similarity`, which settles whether postings that share a key are near-copies."""


def _signature(posting: Posting) -> NDArray[np.uint32]:
    """All zero for a posting with no letters."""
    data = skeleton(normalise(posting.text))[0].encode()
    if not data:
        return np.zeros(_VALUES, dtype=np.uint32)
    windows = np.ndarray(max(len(data) - 5, 1), dtype="<u8", buffer=data + bytes(8), strides=(1,))
    shingles = (mix(windows << (np.uint64(64) - _SHINGLE_BITS)) >> np.uint64(32)).astype(np.uint32)
    parts = (shingles[at : at + _CHUNK] for at in range(0, len(shingles), _CHUNK))
    return np.min([np.multiply.outer(_MULTIPLIERS, part).min(axis=1) for part in parts], axis=0)


def _band_keys(signatures: NDArray[np.uint32]) -> NDArray[np.uint64]:
    keys = np.arange(_BANDS, dtype=np.uint64)
    for at in range(_BAND_WIDTH):
        keys = mix(keys ^ signatures[..., at : _BANDS * _BAND_WIDTH : _BAND_WIDTH])
    return keys >> np.uint64(1)


def fingerprint(posting: Posting) -> Fingerprint:
    signature = _signature(posting)
    bands = _band_keys(signature).tolist() if signature.any() else ()
    return Fingerprint(tuple(bands), signature.astype("<u4").tobytes())


def similarity(signature: bytes, other: bytes) -> float:
    """An estimate of the share of their text that two postings have in common, from 0 to 1."""
    ours, theirs = np.frombuffer(signature, "<u4"), np.frombuffer(other, "<u4")
    return float(np.mean(ours == theirs)) if ours.any() else 0.0


def _components(size: int, pairs: NDArray[np.intp]) -> NDArray[np.intp]:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(pairs.shape[1], dtype=bool), tuple(pairs)), shape=(size, size))
    return connected_components(links, directed=False)[1].astype(np.intp)


def copy_groups(postings: Sequence[Posting]) -> NDArray[np.intp]:
    """A number for each posting, shared by chains of near-copies."""
    signatures = np.array([_signature(posting) for posting in postings], np.uint32).reshape(-1, _VALUES)
    written = np.flatnonzero(signatures.any(axis=1))
    pairs = []
    for keys in _band_keys(signatures[written]).T:
        order = np.argsort(keys, kind="stable")
        keys, rows = keys[order], written[order]
        # Each posting meets only the first and the previous one with its key, which keeps the work linear.
        first = np.searchsorted(keys, keys)
        later = np.flatnonzero(first < np.arange(len(keys)))
        for earlier in (first[later], later - 1):
            pair = np.stack((rows[earlier], rows[later]))
            pairs.append(pair[:, (signatures[pair[0]] == signatures[pair[1]]).mean(axis=1) >= NEAR])
    return _components(len(postings), np.hstack(pairs))


def joined_by_requester(postings: Sequence[Posting], groups: NDArray[np.intp]) -> NDArray[np.intp]:
    """`groups`, merged wherever they share a requester."""
    first: dict[str, int] = {}
    pairs = [
        (first.setdefault(posting.requester, group), group)
        for posting, group in zip(postings, groups.tolist(), strict=True)
        if posting.requester
    ]
    return _components(len(postings), np.array(pairs, dtype=np.intp).reshape(-1, 2).T)[groups]
