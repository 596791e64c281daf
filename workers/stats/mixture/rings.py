"""Accounts that share answers, seen in the wrong ones: good workers agree only where they are right.

Workers are sorted by min-hashes of their wrong answers, and only neighbours are compared.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from workers.formats.ordering import distinct, stable_order
from workers.stats import cores
from workers.stats.answers import Codes, Floats, Mask
from workers.stats.mixture.votes import Run, Votes

_FEWEST_SHARED = 3
_HASHES, _SORTS = 32, 16
_COPIED = 0.85
"""How often one member of a ring is taken to repeat another."""

_ROWS_AT_A_TIME = 50_000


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


@dataclass(frozen=True)
class Accounts:
    """A project's votes, and per answer the worker who gave it in whichever spell."""

    votes: Votes
    worker: Codes

    @cached_property
    def count(self) -> Codes:
        return np.bincount(self.worker)

    @cached_property
    def order(self) -> Codes:
        """The answers by worker and then question."""
        rows = np.arange(len(self.worker) + 1)
        # Transposing is a counting sort, which is several times faster here than any other.
        return csr_array((np.ones(len(self.worker), dtype=bool), self.worker, rows)).tocsc().indices

    @cached_property
    def fingerprints(self) -> np.ndarray:
        """Per cell: a hash of who answered around it, not of its name, so that renaming changes nothing."""
        of_cell = np.bincount(self.votes.cell, minlength=len(self.votes.choices)).astype(np.uint64)

        def spread(part: Votes, run: Run) -> None:
            hashes = of_worker[self.worker[run.answers]]
            own = part.per_cell(hashes)
            of_question = _scramble(part.choices.total(own).astype(np.uint64))
            of_cell[run.cells] = own.astype(np.uint64) + part.choices.spread(of_question)

        for _ in range(2):
            summed = np.bincount(self.worker, _summable(of_cell)[self.votes.cell]).astype(np.uint64)
            of_worker = _summable(_scramble(summed))
            self.votes.in_parts(spread)
        return of_cell

    def compare(self, first: Codes, second: Codes, measure: Callable[[Codes, Codes], Sequence]) -> Floats:
        """Measure × pair of workers: the sums over the questions that both answered.

        `measure` is given one worker's answers, and the other's answers to the same questions.
        """
        count, order, start = self.count, self.order, self.count.cumsum() - self.count
        questions = len(self.votes.choices.start)

        def listed(workers: Codes) -> tuple[Codes, Codes]:
            """Their answers, each with a key that sorts by place in `workers` and then question."""
            sizes = count[workers]
            rows = order[(start[workers] - sizes.cumsum() + sizes).repeat(sizes) + np.arange(sizes.sum())]
            return rows, (np.arange(len(workers)) * questions).repeat(sizes) + self.votes.question[rows]

        def summed(pairs: Codes) -> Floats:
            a, wanted = listed(shorter[pairs])
            others, place = np.unique(longer[pairs], return_inverse=True)
            b, key = listed(others)
            pair = wanted // questions
            wanted += (place[pair] - pair) * questions
            at = np.searchsorted(key, wanted).clip(0, len(key) - 1)
            both = np.flatnonzero(key[at] == wanted)
            return np.array(
                [np.bincount(pair[both], each, len(pairs)) for each in measure(a[both], b[at[both]])]
            )

        swap = count[first] > count[second]
        shorter, longer = np.where(swap, second, first), np.where(swap, first, second)
        # Pairs with the same prolific worker go together, so that their answers are listed once.
        by_longer = stable_order(longer)
        work = count[shorter[by_longer]].cumsum()
        batches = np.split(by_longer, np.flatnonzero(np.diff(work // _ROWS_AT_A_TIME)) + 1)
        found = np.hstack(cores.each(summed, batches, shared=work[-1] >= cores.SHARED_FROM), dtype=float)
        return found[:, stable_order(by_longer)]


def find_links(accounts: Accounts, wrong: Mask, marked: Mask) -> Links:
    """Among the answers that can be `marked`, some are `wrong`."""
    first, second = _neighbours(accounts, wrong)
    if not len(first):
        return Links(first, second, np.zeros(0))

    def likeness(a: Codes, b: Codes) -> Sequence:
        same = accounts.votes.cell[a] == accounts.votes.cell[b]
        return None, same, marked[a] | marked[b], same & wrong[a] & wrong[b], wrong[a] | wrong[b]

    sums = accounts.compare(first, second, likeness)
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


def copying_odds(accounts: Accounts, links: Links, chance: Floats) -> Floats:
    """Per link: the log-odds of copying. `chance` is each answer's, were its worker working alone."""

    def log_odds(a: Codes, b: Codes) -> Sequence:
        same = accounts.votes.cell[a] == accounts.votes.cell[b]
        return [np.log(1 - _COPIED + same * _COPIED / np.sqrt(chance[a] * chance[b]).clip(0.02, 1))]

    return accounts.compare(links.first, links.second, log_odds)[0]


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


def _neighbours(accounts: Accounts, wrong: Mask) -> tuple[Codes, Codes]:
    mistakes = np.bincount(accounts.worker[wrong])
    workers = np.flatnonzero(mistakes >= _FEWEST_SHARED)
    if len(workers) < 2:
        return workers[:0], workers[:0]
    rows = accounts.order[wrong[accounts.order]][(mistakes >= _FEWEST_SHARED).repeat(mistakes)]
    starts = mistakes[workers].cumsum() - mistakes[workers]
    name = _scramble(accounts.fingerprints[accounts.votes.cell[rows]])
    ends = np.append(starts, len(rows))

    def min_hashes(some: slice) -> np.ndarray:
        first = ends[some.start : some.stop + 1]
        names = name[first[0] : first[-1]]
        least = [
            np.minimum.reduceat(_scramble(names + np.uint64(i)), first[:-1] - first[0])
            for i in range(_HASHES)
        ]
        return (_scramble(np.array(least)) >> np.uint64(48)).astype(np.uint16).T

    by_worker = cores.in_runs(min_hashes, len(starts), 1 + _ROWS_AT_A_TIME * len(starts) // len(rows))
    hashes, found = np.ascontiguousarray(by_worker.T), []
    for i in range(_SORTS):
        order = np.lexsort([hashes[(2 * i + j) % _HASHES] for j in (3, 2, 1, 0)])
        a, b = order[:-1], order[1:]
        close = np.flatnonzero(hashes[2 * i, a] == hashes[2 * i, b])
        found.append(np.minimum(a, b)[close] * len(starts) + np.maximum(a, b)[close])
    a, b = np.divmod(distinct(np.concatenate(found))[0], len(starts))
    first, second = workers[a], workers[b]

    # Where workers see different questions, a ring matches on few hashes: check as far down as is affordable.
    count, matches = accounts.count, np.zeros(len(a), dtype=np.uint8)
    for each in hashes:
        matches += each[a] == each[b]
    cost = np.bincount(matches, np.minimum(count[first], count[second]), _HASHES + 1)[::-1].cumsum()[::-1]
    kept = (matches >= _HASHES // 4) | ((matches >= 2) & (cost[matches] <= len(wrong) + 100_000))
    return first[kept], second[kept]


def _summable(values: np.ndarray) -> Floats:
    """Hashes so short that their sums are exact, in whatever order they are added."""

    def hashed(rows: slice) -> Floats:
        return (_scramble(values[rows]) >> np.uint64(40)).astype(float)

    return cores.in_runs(hashed, len(values), _ROWS_AT_A_TIME)


def _scramble(values: np.ndarray) -> np.ndarray:
    for factor in 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9:
        values = (values ^ (values >> np.uint64(31))) * np.uint64(factor)
    return values
