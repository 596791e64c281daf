"""A project's answers as sparse, coded arrays: the input of every method."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workers.formats.errors import InputError
from workers.formats.repeats import standing_rows

Codes = NDArray[np.intp]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Answers:
    """One entry per answer, ordered by question and then worker. Codes index the sorted names."""

    questions: tuple[str, ...]
    workers: tuple[str, ...]
    labels: tuple[str, ...]
    question: Codes
    worker: Codes
    label: Codes
    seconds: Floats
    """NaN where unknown."""
    submitted_at: Floats
    """Unix time; NaN where unknown."""
    judged: Mask
    """False for answers from before a reinstatement, which are no longer evidence."""
    gold: Codes
    """A (question, label) row for each accepted answer."""
    options: Codes
    """A (question, label) row for each option that a question is known to offer."""
    scale: Codes
    """The labels from lowest to highest where the options are ordered; otherwise empty."""

    @classmethod
    def from_columns(
        cls,
        question: Sequence[str],
        worker: Sequence[str],
        label: Sequence[str],
        *,
        gold: Mapping[str, str | Collection[str]] | None = None,
        options: Mapping[str, Collection[str]] | None = None,
        scale: Sequence[str] = (),
        seconds: ArrayLike | None = None,
        submitted_at: ArrayLike | None = None,
        judged: ArrayLike | None = None,
    ) -> Self:
        """Code parallel columns. An empty label is no answer, and of repeats one is kept.

        Questions named only in `gold` or `options` are included, with no answers.
        """
        size = len(question)
        if len(worker) != size or len(label) != size:
            raise InputError(
                f"The columns differ in length: {size} questions, {len(worker)} workers, {len(label)} labels."
            )
        keys = {name: [key] if isinstance(key, str) else key for name, key in (gold or {}).items()}
        options = options or {}
        questions = _numbered(chain(question, keys, options))
        workers = _numbered(worker)
        labels = _numbered(filter(None, chain(label, scale, *keys.values(), *options.values())))
        q, w, chosen = _coded(question, questions), _coded(worker, workers), _coded(label, labels | {"": -1})
        times = _column(submitted_at, size, np.nan)
        rows = np.flatnonzero(chosen >= 0)
        rows = rows[standing_rows(q[rows], w[rows], chosen[rows], times[rows])]

        def pairs(table: Mapping[str, Collection[str]]) -> Codes:
            found = {(questions[name], labels[each]) for name in table for each in table[name] if each}
            return np.array(sorted(found), dtype=np.intp).reshape(-1, 2)

        return cls(
            questions=tuple(questions),
            workers=tuple(workers),
            labels=tuple(labels),
            question=q[rows],
            worker=w[rows],
            label=chosen[rows],
            seconds=_column(seconds, size, np.nan)[rows],
            submitted_at=times[rows],
            judged=_column(judged, size, True)[rows],
            gold=pairs(keys),
            options=pairs(options),
            scale=_coded(scale, labels),
        )

    def __len__(self) -> int:
        return len(self.question)

    @cached_property
    def is_gold(self) -> Mask:
        """Per question."""
        return np.bincount(self.gold[:, 0], minlength=len(self.questions)) > 0

    @cached_property
    def right(self) -> Mask:
        """Per answer: whether it is an accepted answer to a gold question."""
        width = len(self.labels)
        return np.isin(self.question * width + self.label, self.gold[:, 0] * width + self.gold[:, 1])


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: code for code, name in enumerate(sorted(set(names)))}


def _coded(names: Sequence[str], codes: Mapping[str, int]) -> Codes:
    return np.fromiter(map(codes.__getitem__, names), dtype=np.intp, count=len(names))


def _column(values: ArrayLike | None, size: int, missing: float | bool) -> NDArray:
    column = np.full(size, missing) if values is None else np.asarray(values, dtype=type(missing))
    if column.shape != (size,):
        raise InputError(f"The columns differ in length: {size} answers against {column.size} values.")
    return column if isinstance(missing, bool) else np.where(np.isfinite(column), column, np.nan)
