"""The columns of workers.csv, questions.csv and labels.csv, for the commands and the admin's downloads."""

from collections.abc import Sequence
from typing import Any

from workers.stats.policy import METHODS
from workers.stats.results import LabelTable, QuestionTable, WorkerTable

WORKER_COLUMNS = (
    *("worker", "verdict", "reason", "flags", "ability", "ability_se", "p_fraud"),
    *("answers", "gold_answers", "gold_accuracy", *METHODS, "infit", "outfit", "person_fit"),
)
QUESTION_COLUMNS = ("question", "gold", "difficulty", "difficulty_se", "answers", "flags")
LABEL_COLUMNS = ("question", "label", "confidence", "answers", "tie")

Row = Sequence[Any]


def table_columns(table: WorkerTable | QuestionTable | LabelTable, columns: Sequence[str]) -> dict[str, Any]:
    """A method's column holds that method's verdict."""
    values: dict[str, Any] = vars(table) | getattr(table, "verdicts", {})
    return {name: values[name] for name in columns}
