"""What a screening leaves for `live`: a few hundred bytes per worker and per question, after a format byte."""

import json
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Self, overload

import numpy as np

from workers.stats import published
from workers.stats.answers import Floats
from workers.stats.mixture.evidence import EVIDENCE
from workers.stats.mixture.model import DIFFICULTIES, FORMAT, Grid, check_format

WORKER = np.dtype(
    [
        ("format", "u1"),
        ("answers", "<u4"),
        ("gold_answers", "<u4"),
        ("gold_right", "<u4"),
        ("mixture", EVIDENCE),
        (
            "published",
            [(each.name, "<f8" if each.type is Floats else "<i4") for each in fields(published.Evidence)],
        ),
    ]
)

MARK = np.dtype([("difficulty", "<f4"), ("right", "?")])
"""A gold answer. A worker's state is a `WORKER` record and then up to `MOST_MARKS` of these."""

MOST_MARKS = 200

_QUESTION = struct.Struct("<BIIIdddddd")


def new_workers(count: int) -> np.ndarray:
    records = np.zeros(count, WORKER)
    records["format"] = FORMAT
    store_published(records, published.weigh_one([], [], (0.0, 0.0)))
    return records


def store_published(records: np.ndarray, evidence: published.Evidence) -> None:
    for each in fields(evidence):
        records["published"][each.name] = getattr(evidence, each.name)


def load_published(records: np.ndarray) -> published.Evidence:
    return published.Evidence(
        **{each.name: records["published"][each.name].copy() for each in fields(published.Evidence)}
    )


def load_workers(states: Sequence[bytes]) -> np.ndarray:
    """A record per state. An empty state is a newcomer's."""
    for first in {bytes(state[:1]) for state in states} - {b""}:
        check_format(first)
    blank = b"" if all(states) else new_workers(1).tobytes()
    return np.frombuffer(bytearray().join(state[: WORKER.itemsize] or blank for state in states), WORKER)


def load_marks(state: bytes) -> np.ndarray:
    return np.frombuffer(state[WORKER.itemsize :], MARK)


def thinned(marks: np.ndarray) -> np.ndarray:
    """At most `MOST_MARKS`, spread evenly over the misses and successes at each difficulty."""
    if len(marks) <= MOST_MARKS:
        return marks
    order = np.lexsort((marks["difficulty"], marks["right"]))
    return marks[order[((np.arange(MOST_MARKS) + 0.5) * len(marks) / MOST_MARKS).astype(np.intp)]]


@dataclass(frozen=True)
class QuestionState:
    """The votes on one question as likelihoods, so that its options and key may still change."""

    answers: int
    options: int
    difficulty: float
    difficulty_se: float
    rasch_difficulty: float
    rasch_difficulty_se: float
    log_seconds: float
    """The logarithm of the time that an answer usually takes."""
    votes: float
    """Those that count."""
    log_wrong: Grid
    labels: Sequence[str]
    log_gain: Grid
    """A row per label. That of any other option is zero."""
    honest: Grid
    """Per label: its honest votes."""
    flags: str

    def to_bytes(self) -> bytes:
        head = _QUESTION.pack(
            FORMAT,
            self.answers,
            self.options,
            len(self.labels),
            self.difficulty,
            self.difficulty_se,
            self.rasch_difficulty,
            self.rasch_difficulty_se,
            self.log_seconds,
            self.votes,
        )
        numbers = (
            each.astype("<f4", copy=False).tobytes() for each in (self.log_wrong, self.log_gain, self.honest)
        )
        return b"".join([head, *numbers, json.dumps([self.flags, *self.labels]).encode()])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        check_format(data)
        _, answers, options, size, *estimates = _QUESTION.unpack_from(data)
        width = len(DIFFICULTIES)
        numbers = np.frombuffer(data, "<f4", width * (size + 1) + size, _QUESTION.size)
        flags, *labels = json.loads(bytes(data[_QUESTION.size + numbers.nbytes :]))
        wrong, gain, honest = (
            numbers[:width],
            numbers[width : width * (size + 1)],
            numbers[width * (size + 1) :],
        )
        return cls(answers, options, *estimates, wrong, labels, gain.reshape(size, width), honest, flags)  # type: ignore[call-arg]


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
