"""A project's answers as sparse, coded arrays: the input of every method."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workers.formats.coding import Coded
from workers.formats.errors import InputError
from workers.formats.ordering import distinct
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
        asked, question_code = Coded.of(question).including([*keys, *options])
        voters = Coded.of(worker)
        # The empty label sorts first, so one less than its code is −1.
        given, label_code = Coded.of(label).including({"", *scale}.union(*keys.values(), *options.values()))
        q, w, chosen = asked.codes, voters.codes, np.subtract(given.codes, 1, dtype=np.intp)
        times = None if submitted_at is None else _column(submitted_at, size, np.nan)
        if chosen.min(initial=0) < 0:
            rows = np.flatnonzero(chosen >= 0)
            rows = rows[standing_rows(q[rows], w[rows], chosen[rows], None if times is None else times[rows])]
        else:
            rows = standing_rows(q, w, chosen, times)

        def codes(names: Iterable[str], code: Mapping[str, int]) -> Codes:
            return np.fromiter(map(code.__getitem__, names), dtype=np.intp)

        def pairs(table: Mapping[str, Collection[str]]) -> Codes:
            owner = codes(table, question_code).repeat([len(each) for each in table.values()])
            offered, width = codes(chain(*table.values()), label_code) - 1, len(given.names)
            return np.column_stack(np.divmod(distinct((owner * width + offered)[offered >= 0])[0], width))

        def kept(values: ArrayLike | None, missing: float | bool) -> NDArray:
            return np.full(len(rows), missing) if values is None else _column(values, size, missing)[rows]

        return cls(
            questions=tuple(asked.names),
            workers=tuple(voters.names),
            labels=tuple(given.names[1:]),
            question=q[rows].astype(np.intp, copy=False),
            worker=w[rows].astype(np.intp, copy=False),
            label=chosen[rows],
            seconds=kept(seconds, np.nan),
            submitted_at=kept(times, np.nan),
            judged=kept(judged, True),
            gold=pairs(keys),
            options=pairs(options),
            scale=codes(scale, label_code) - 1,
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
        width, right = len(self.labels), self.is_gold[self.question]
        given = self.question[right] * width + self.label[right]
        right[right.copy()] = np.isin(given, self.gold[:, 0] * width + self.gold[:, 1])
        return right


def _column(values: ArrayLike, size: int, missing: float | bool) -> NDArray:
    column = np.asarray(values, dtype=type(missing))
    if column.shape != (size,):
        raise InputError(f"The columns differ in length: {size} answers against {column.size} values.")
    return column if isinstance(missing, bool) else np.where(np.isfinite(column), column, np.nan)
