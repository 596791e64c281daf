"""What a screening leaves for `live`: a small record per worker and per question, after a format byte."""

import json
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self, overload

import numpy as np

from workers.stats import published
from workers.stats.answers import Floats
from workers.stats.mixture.evidence import EVIDENCE
from workers.stats.mixture.model import DIFFICULTIES, FORMAT, Grid, check_format

_PUBLISHED = [(each.name, "<f8" if each.type is Floats else "<i4") for each in fields(published.Evidence)]

WORKER = np.dtype(
    [
        ("format", "u1"),
        ("answers", "<u4"),
        ("gold_answers", "<u4"),
        ("gold_right", "<u4"),
        ("mixture", EVIDENCE),
        ("published", _PUBLISHED),
        # Not 0 while a cleared worker's recent answers are watched: their log-likelihood if honest, negated.
        ("watch", "<f4"),
    ]
)

MARK = np.dtype([("difficulty", "<f4"), ("right", "?")])
"""A gold answer, for the published methods."""

_MOST_MARKS, _MOST_LABELS = 200, 24
_QUESTION = struct.Struct("<BIII?dddd")


def new_workers(count: int) -> np.ndarray:
    return np.frombuffer(bytearray(_NEWCOMER * count), WORKER)


def load_workers(states: Sequence[bytes]) -> np.ndarray:
    """The `WORKER` record of each state. An empty state is a newcomer's."""
    heads = [state[: WORKER.itemsize] or _NEWCOMER for state in states]
    for first in {bytes(head[:1]) for head in heads}:
        check_format(first)
    return np.frombuffer(bytearray().join(heads), WORKER)


def store_published(records: np.ndarray, evidence: published.Evidence) -> None:
    for name, _ in _PUBLISHED:
        records["published"][name] = getattr(evidence, name)


def load_published(records: np.ndarray) -> published.Evidence:
    return published.Evidence(**{name: records["published"][name].copy() for name, _ in _PUBLISHED})


@dataclass
class WorkerState:
    record: np.ndarray
    """One `WORKER`."""
    marks: np.ndarray
    recent: np.ndarray | None = None
    """While they are watched: the `EVIDENCE` of the recent answers alone."""

    def to_bytes(self) -> bytes:
        """Of many marks a fixed number is kept, spread evenly over the misses and successes by difficulty."""
        marks = self.marks
        if len(marks) > _MOST_MARKS:
            steps = ((np.arange(_MOST_MARKS) + 0.5) * len(marks) / _MOST_MARKS).astype(np.intp)
            marks = marks[np.lexsort((marks["difficulty"], marks["right"]))[steps]]
        return b"".join(each.tobytes() for each in (self.record, self.recent, marks) if each is not None)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        record, rest = load_workers([data]), bytearray(data[WORKER.itemsize :])
        if not record["watch"][0]:
            return cls(record, np.frombuffer(rest, MARK))
        return cls(record, np.frombuffer(rest[EVIDENCE.itemsize :], MARK), np.frombuffer(rest, EVIDENCE, 1))


class QuestionState(NamedTuple):
    """The votes on one question as likelihoods, so that its options and key may still change."""

    answers: int
    options: int
    set_aside: bool
    """Its key is suspect, so it is no evidence on anyone."""
    rasch_difficulty: float
    rasch_difficulty_se: float
    log_seconds: float
    votes: float
    """Those that count."""
    strength: Floats
    log_wrong: Grid
    log_gain: Grid
    """A row per label. That of any other option is zero."""
    honest: Floats
    """Per label: its honest votes."""
    labels: Sequence[str]
    flags: str = ""
    likely_label: str = ""

    def to_bytes(self) -> bytes:
        """Of many labels, only those with the most support are kept."""
        if len(self.labels) > _MOST_LABELS:
            kept = np.sort(np.argsort(-self.log_gain.sum(axis=1), kind="stable")[:_MOST_LABELS])
            labels = [self.labels[each] for each in kept]
            return self._replace(
                labels=labels, log_gain=self.log_gain[kept], honest=self.honest[kept]
            ).to_bytes()
        estimates = self.rasch_difficulty, self.rasch_difficulty_se, self.log_seconds, self.votes
        head = _QUESTION.pack(
            FORMAT, len(self.labels), self.answers, self.options, self.set_aside, *estimates
        )
        numbers = np.concatenate(
            [self.strength, self.log_wrong, self.log_gain.ravel(), self.honest], dtype="<f4"
        )
        return head + numbers.tobytes() + json.dumps([self.labels, self.flags, self.likely_label]).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        check_format(data)
        _, size, *head = _QUESTION.unpack_from(data)
        end = 2 + len(DIFFICULTIES) * (size + 1)
        numbers = np.frombuffer(data, "<f4", end + size, _QUESTION.size)
        grids = numbers[2:end].reshape(size + 1, -1)
        words = json.loads(bytes(data[_QUESTION.size + numbers.nbytes :]).decode())
        values: list[Any] = [*head, numbers[:2], grids[0], grids[1:], numbers[end:], *words]
        return cls(*values)


class Packed(Sequence[bytes]):
    """States that are packed when asked for: a screening of files never needs them."""

    def __init__(self, size: int, pack: Callable[[int], bytes]) -> None:
        self._indices, self._pack = range(size), pack

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> list[bytes]: ...
    def __getitem__(self, index: int | slice) -> bytes | list[bytes]:
        if isinstance(index, slice):
            return [self._pack(each) for each in self._indices[index]]
        return self._pack(self._indices[index])


def _newcomer() -> bytes:
    record = np.zeros(1, WORKER)
    record["format"] = FORMAT
    store_published(record, published.weigh_one([], [], (0.0, 0.0)))
    return record.tobytes()


_NEWCOMER = _newcomer()
