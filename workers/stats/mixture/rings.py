"""Accounts that share answers, seen in the wrong ones: good workers agree only where they are right.

Workers are sorted by min-hashes of their wrong answers, and only neighbours are compared.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workers.stats.answers import Codes, Floats, Mask
from workers.stats.mixture.votes import Votes

_FEWEST_SHARED = 3
_HASHES, _SORTS = 32, 16
_COPIED = 0.85
"""How often one member of a ring is taken to repeat another."""

_ROWS_AT_A_TIME = 500_000


@dataclass(frozen=True)
class Links:
    """One entry per pair of workers who give much the same answers, wrong ones included."""

    first: Codes
    second: Codes
    shared: Floats
    """Wrong answers that both gave."""

    def groups(self, workers: int, kept: Mask | slice = slice(None)) -> Codes:
        """Per worker: the lowest code among those whom the links join to them."""
        first, second, group = self.first[kept], self.second[kept], np.arange(workers)
        while (group[first] != group[second]).any():
            np.minimum.at(group, group[first], group[second])
            np.minimum.at(group, group[second], group[first])
            group = group[group]
        return group


def find_links(votes: Votes, worker: Codes, wrong: Mask, marked: Mask) -> Links:
    """Among the answers that can be `marked`, some are `wrong`."""
    first, second = _neighbours(votes, worker, wrong)
    sums = np.zeros((5, len(first)))
    for pair, a, b in _common_answers(votes, worker, first, second):
        same = votes.cell[a] == votes.cell[b]
        columns = None, same, marked[a] | marked[b], same & wrong[a] & wrong[b], wrong[a] | wrong[b]
        sums += [np.bincount(pair, each, len(first)) for each in columns]
    common, agreed, checked, shared, either = sums
    enough = shared >= np.maximum(_FEWEST_SHARED, 0.1 * checked)
    alike = enough & (agreed >= 0.75 * common) & (shared >= 0.6 * either)
    return Links(first[alike], second[alike], shared[alike])


def own_rates(votes: Votes, true_cell: Codes) -> Floats:
    """Per answer: how often its voter gives that label elsewhere for that true one.

    Two workers with the same class bias make the same mistakes without ever meeting.
    """
    labels = votes.choices.labels
    if not votes.choices.shared:
        return np.zeros(len(votes))
    row = votes.voter * labels + votes.choices.label[true_cell].clip(0)
    entry = row * labels + votes.label
    return (np.bincount(entry)[entry] - 1) / (np.bincount(row)[row] + 2)


def copying_odds(votes: Votes, worker: Codes, links: Links, chance: Floats) -> Floats:
    """Per link: the log-odds of copying. `chance` is each answer's, were its worker working alone."""
    odds = np.zeros(len(links.first))
    for pair, a, b in _common_answers(votes, worker, links.first, links.second):
        same, alone = votes.cell[a] == votes.cell[b], np.sqrt(chance[a] * chance[b]).clip(0.02, 1)
        odds += np.bincount(pair, np.log(1 - _COPIED + same * _COPIED / alone), len(odds))
    return odds


def rings(links: Links, log_odds: Floats, workers: int) -> tuple[Codes, Floats]:
    """Per worker: their group, which is just themselves outside a ring, and the wrong answers they share."""
    # Anyone can resemble someone in a large crowd, so a link first pays for the choice of partner.
    excess = log_odds - np.log(max(workers, 2))
    kept = excess >= 2
    group, best, shared = links.groups(workers, kept), np.zeros(workers), np.zeros(workers)
    for member in links.first[kept], links.second[kept]:
        np.maximum.at(best, member, excess[kept])
        np.maximum.at(shared, member, links.shared[kept])
    size = np.bincount(group, minlength=workers)[group]
    sure = np.bincount(group, best, workers)[group] * (size - 1) / size >= 8
    return np.where(sure, group, np.arange(workers)), shared * sure


def one_voice(question: Codes, group: Codes) -> Floats:
    """Per answer, given its worker's group: a weight such that a group's votes on a question sum to 1."""
    key = question * (group.max(initial=0) + 1) + group
    _, inverse, counts = np.unique(key, return_inverse=True, return_counts=True)
    return 1 / counts[inverse]


def _neighbours(votes: Votes, worker: Codes, wrong: Mask) -> tuple[Codes, Codes]:
    rows = np.flatnonzero(wrong & (np.bincount(worker, wrong) >= _FEWEST_SHARED)[worker])
    rows = rows[np.argsort(worker[rows], kind="stable")]
    starts = np.flatnonzero(np.diff(worker[rows], prepend=-1))
    if len(starts) < 2:
        return rows[:0], rows[:0]
    name = _fingerprints(votes, worker)[votes.cell[rows]]
    hashes = np.array([np.minimum.reduceat(_scramble(name + np.uint64(i)), starts) for i in range(_HASHES)])
    hashes = _scramble(hashes) >> np.uint64(48)
    found = []
    for i in range(_SORTS):
        key = sum(hashes[(2 * i + j) % _HASHES] << np.uint64(48 - 16 * j) for j in range(4))
        order = np.argsort(key, kind="stable")
        a, b = order[:-1], order[1:]
        close = np.flatnonzero(hashes[2 * i, a] == hashes[2 * i, b])
        found.append(np.minimum(a, b)[close] * len(starts) + np.maximum(a, b)[close])
    a, b = np.divmod(np.unique(np.concatenate(found)), len(starts))
    first, second = worker[rows[starts[a]]], worker[rows[starts[b]]]

    # Where workers see different questions, a ring matches on few hashes: check as far down as is affordable.
    matches, count = sum(each[a] == each[b] for each in hashes), np.bincount(worker)
    cost = np.bincount(matches, np.minimum(count[first], count[second]), _HASHES + 1)[::-1].cumsum()[::-1]
    kept = (matches >= _HASHES // 4) | ((matches >= 2) & (cost[matches] <= len(worker) + 100_000))
    return first[kept], second[kept]


def _fingerprints(votes: Votes, worker: Codes) -> np.ndarray:
    """Per cell: a hash of who answered around it, and not of its name, so that renaming changes nothing."""
    size = len(votes.choices)
    of_cell = np.bincount(votes.cell, minlength=size).astype(np.uint64)
    for _ in range(2):
        of_worker = _scramble(_hashed_sum(worker, of_cell[votes.cell], 0))[worker]
        of_question = _hashed_sum(votes.question, of_worker, len(votes.choices.start))
        of_cell = _hashed_sum(votes.cell, of_worker, size) + _scramble(of_question)[votes.choices.question]
    return _scramble(of_cell)


def _hashed_sum(group: Codes, values: np.ndarray, groups: int) -> np.ndarray:
    return np.bincount(group, (_scramble(values) >> np.uint64(40)).astype(float), groups).astype(np.uint64)


def _scramble(values: np.ndarray) -> np.ndarray:
    for factor in 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9:
        values = (values ^ (values >> np.uint64(31))) * np.uint64(factor)
    return values


def _common_answers(
    votes: Votes, worker: Codes, first: Codes, second: Codes
) -> Iterator[tuple[Codes, Codes, Codes]]:
    """Batches of (pair, one worker's answer, the other's answer to the same question)."""
    if not len(first):
        return
    order, count = np.argsort(worker, kind="stable"), np.bincount(worker)
    key, start = ((worker << 32) + votes.question)[order], count.cumsum() - count
    swap = count[first] > count[second]
    shorter, longer = np.where(swap, second, first), np.where(swap, first, second)
    batches = count[shorter].cumsum() // _ROWS_AT_A_TIME
    for pairs in np.split(np.arange(len(first)), np.flatnonzero(np.diff(batches)) + 1):
        sizes = count[shorter[pairs]]
        pair = pairs.repeat(sizes)
        a = order[(start[shorter[pairs]] - sizes.cumsum() + sizes).repeat(sizes) + np.arange(len(pair))]
        wanted = (longer[pair] << 32) + votes.question[a]
        at = np.searchsorted(key, wanted).clip(max=len(key) - 1)
        both = key[at] == wanted
        yield pair[both], a[both], order[at[both]]
