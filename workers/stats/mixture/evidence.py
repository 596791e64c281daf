"""All that a verdict rests on, as one fixed-size record per worker. Records of separate HITs add up."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from workers.formats.ordering import stable_order
from workers.stats.answers import Codes, Floats
from workers.stats.choices import FEW_LABELS
from workers.stats.mixture.agreement import Reference, rank_surplus, surplus
from workers.stats.mixture.habits import Tally
from workers.stats.mixture.model import ABILITIES, DIFFICULTIES, NOT_READING, Population
from workers.stats.mixture.votes import Votes

EASIEST = 5

_SIFTED_FROM = 2_000
"""Answers. From this many, it pays to pick out the gold ones before working on them."""

SUMS = np.dtype(
    [
        ("log_answers", "<f4", NOT_READING),
        ("log_habits", "<f4", 2),
        # The part of the plain story's `log_answers` that comes from gold.
        ("log_gold", "<f4", len(ABILITIES)),
        # Each is (surplus, variance), for `agreement.z_score`.
        ("agreement", "<f4", 2),
        ("gold_agreement", "<f4", 2),
        ("rank_agreement", "<f4", 2),
        ("lucky", "<f4", 2),
        ("careless", "<f4", 2),
        ("rushing", "<f4", 2),
        ("judged", "<u4"),
        # Answers that gold or a firm consensus can mark, those right, and those one step off on a scale.
        ("checked", "<u4"),
        ("right", "<u4"),
        ("near", "<u4"),
        # How many of the checked would be right by chance, and how many a typical honest worker would know.
        ("by_chance", "<f4"),
        ("knowable", "<f4"),
        # The part of `checked`, `right` and `by_chance` that comes from gold.
        ("gold", "<u4"),
        ("gold_right", "<u4"),
        ("gold_by_chance", "<f4"),
        ("timed", "<u4"),
        ("too_fast", "<u4"),
    ]
)

EVIDENCE = np.dtype(
    [
        ("sums", SUMS),
        ("labels", [("key", "<u4"), ("count", "<f4"), ("expected", "<f4")], FEW_LABELS),
        ("favourite", "S40"),
        ("easiest", [("ease", "<f2"), ("missed", "?")], EASIEST),
        # A sleeper's other fields start at the turn. These are `checked` and `right` before it.
        ("sleeper", "?"),
        ("earlier_checked", "<u4"),
        ("earlier_right", "<u4"),
        ("ring", "<u4"),
        ("ring_size", "<u4"),
        ("ring_shared", "<u4"),
    ]
)


def gather(votes: Votes, tally: Tally, reference: Reference, rank: Floats) -> np.ndarray:
    """The `SUMS` that need only the answers and what they are compared with."""
    sums = np.zeros(votes.voters, SUMS)
    checked = reference.checkable
    sums["judged"] = given = votes.per_voter()
    sums["agreement"] = surplus(votes, tally, reference, given)
    if not np.isnan(rank).all():
        sums["rank_agreement"] = rank_surplus(votes, reference, rank)
        steps = np.abs(rank[votes.label] - rank[votes.choices.label[reference.cell]])
        sums["near"] = votes.per_voter(checked & ~reference.agreed & (steps == 1))
    sums["checked"] = votes.per_voter(checked)
    sums["right"] = votes.per_voter(checked & reference.agreed)
    sums["by_chance"] = votes.per_voter(checked / votes.reach)
    sums["knowable"] = votes.per_voter(reference.lead * reference.ease)
    if (checked & votes.gold).any():
        gold = votes.choices.keys > 0
        if len(votes) > _SIFTED_FROM:
            votes, reference = votes.on(gold), reference.on(votes, gold)
        checked = reference.checkable & votes.gold
        sums["gold_agreement"] = surplus(votes, tally, reference.without(~checked), given)
        sums["gold"], sums["gold_right"] = votes.per_voter(checked), votes.per_voter(checked & votes.right)
        sums["gold_by_chance"] = votes.per_voter(checked / votes.reach)
    return sums


def add(total: np.ndarray, more: np.ndarray) -> None:
    for name in SUMS.names or ():
        total[name] += more[name]


def note_labels(evidence: np.ndarray, tally: Tally, keys: np.ndarray, names: Sequence[str]) -> None:
    """Keep each voter's most used labels, by their `keys`, and the name of the first where it is known."""
    order = np.lexsort((-tally.expected, -tally.count, tally.voter))
    place = _places(tally.voter[order])
    kept, place = order[place < FEW_LABELS], place[place < FEW_LABELS]
    labels = evidence["labels"]
    for name, values in ("key", keys[tally.label]), ("count", tally.count), ("expected", tally.expected):
        labels[name][tally.voter[kept], place] = values[kept]
    first = kept[(place == 0) & (tally.label[kept] < len(names))]
    favourites = tally.label[first].tolist()
    short = {label: _short(names[label]) for label in set(favourites)}
    evidence["favourite"][tally.voter[first]] = [short[label] for label in favourites]


def note_easiest(evidence: np.ndarray, voter: Codes, ease: Floats, missed: np.ndarray) -> None:
    """Keep the marks of each voter's easiest checked answers. Between equals, a right one goes first."""
    ease = np.maximum(ease, 0.01).round(2)
    order = stable_order(voter * 256 + (100 - np.rint(100 * ease).astype(np.intp)) * 2 + missed)
    place = _places(voter[order])
    kept, place = order[place < EASIEST], place[place < EASIEST]
    evidence["easiest"]["ease"][voter[kept], place] = ease[kept]
    evidence["easiest"]["missed"][voter[kept], place] = missed[kept]


def label_keys(labels: Sequence[str]) -> np.ndarray:
    return np.array([crc32(label.encode(errors="replace")) for label in labels], dtype=np.uint32)


def difficulty_of(ease: Floats, population: Population) -> Floats:
    return np.interp(-ease, -population.typical_knows, DIFFICULTIES)


def _places(group: Codes) -> Codes:
    """The position of each entry within its run of a sorted array."""
    sizes = np.bincount(group)
    return np.arange(len(group)) - (sizes.cumsum() - sizes)[group]


def _short(label: str) -> bytes:
    data, size = label.encode(errors="replace"), EVIDENCE["favourite"].itemsize
    return data if len(data) <= size else (data[: size - 3].decode(errors="ignore") + "…").encode()
