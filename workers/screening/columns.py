"""The statistics' result tables as values for the database."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workers.screening.models.verdicts import METHOD_FIELDS
from workers.screening.verdicts import MEASURES, Evidence
from workers.stats.results import LabelTable, QuestionTable, WorkerTable

_OF_QUESTIONS = (
    *("answers", "flags", "difficulty", "difficulty_se", "mixture_difficulty", "mixture_difficulty_se"),
    *("rasch_difficulty", "likely_label", "state"),
)
_OF_LABELS = ("label", "confidence", "tie")
_FOR_AN_OPERATOR = {"contrary", "copying", "gold_leak"}


def evidence(workers: WorkerTable) -> list[Evidence]:
    columns = {name: getattr(workers, name) for name in MEASURES}
    columns |= {"name": workers.worker, "computed": workers.verdict, "computed_reason": workers.reason}
    columns["referred"] = [not _FOR_AN_OPERATOR.isdisjoint(flags.split()) for flags in workers.flags]
    columns |= {field: workers.verdicts[method] for method, field in METHOD_FIELDS.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*map(_plain, columns.values()), strict=True)]


def estimates(questions: QuestionTable, labels: LabelTable, rows: Sequence[int]) -> dict[str, list[Any]]:
    """The columns of `Estimate` for some rows of the tables."""
    columns = {name: getattr(questions, name) for name in _OF_QUESTIONS}
    columns |= {name: getattr(labels, name) for name in _OF_LABELS}
    return {
        name: _plain(column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows])
        for name, column in columns.items()
    }


def _plain(column: Any) -> list[Any]:
    if not isinstance(column, np.ndarray):
        return list(column)
    if column.dtype.kind == "f":
        column = np.where(np.isfinite(column), column.astype(object), None)  # type: ignore[call-overload]
    return column.tolist()
