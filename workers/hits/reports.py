"""How a higher app adds "Report this task" to a project's HIT page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from workers.projects.models import Project, Question, Worker

LONGEST_COMMENT = 1000


@dataclass(frozen=True)
class ReportForm:
    reasons: Sequence[tuple[str, str]]
    """Values, with the words that a worker sees. May be empty."""
    receive: Callable[[Worker, Question, str, str], object]
    """Called with the worker, the question on their page, the chosen value and their comment."""


forms: list[Callable[[Project], ReportForm | None]] = []
"""Each returns a form for the projects that it takes reports on. Keep it cheap: every question asks."""


def form_for(project: Project) -> ReportForm | None:
    return next(filter(None, (offer(project) for offer in forms)), None)
