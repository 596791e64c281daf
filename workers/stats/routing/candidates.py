"""The few questions that a HIT is chosen from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from workers.stats.answers import Codes, Floats


@dataclass(frozen=True)
class Candidates:
    """Open questions that the worker has never been shown."""

    id: Codes
    difficulty: Floats
    difficulty_se: Floats
    options: Floats
    votes: Floats
    confidence: Floats
    """In the current label; 0 where there is none."""

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[float | None]]) -> Self:
        """From rows of this class's fields, in order. None counts as 0, and a repeated id counts once."""
        table = np.nan_to_num(np.array(list(rows), dtype=float).reshape(-1, 6))
        ids, first = np.unique(table[:, 0].astype(np.intp), return_index=True)
        return cls(ids, *table[first, 1:].T)


@dataclass(frozen=True)
class GoldCandidates:
    """Gold questions that the worker has never been shown."""

    id: Codes
    difficulty: Floats
    label: Codes
    """Equal for questions with the same accepted answers."""

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[int, float, object]]) -> Self:
        """From (id, difficulty, accepted answers) rows."""
        listed = list(rows)
        return cls(
            np.array([row[0] for row in listed], dtype=np.intp),
            np.array([row[1] for row in listed], dtype=float),
            np.unique([str(row[2]) for row in listed], return_inverse=True)[1],
        )
