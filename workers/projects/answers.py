"""Storing answers."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from workers.platforms import bulk
from workers.projects import names, projects, signals
from workers.projects.models import Answer, Batch, Project


@transaction.atomic
def store(
    project: Project,
    kind: Batch.Kind,
    question: Sequence[str],
    worker: Sequence[str],
    label: Sequence[str],
    *,
    seconds: Sequence[float | None] | None = None,
    submitted_at: Sequence[datetime | None] | None = None,
) -> int:
    """Store parallel columns of answers as one batch, and return how many were new.

    Questions and workers are created on first mention. An answer that is already stored stands.
    """
    projects.lock(project)
    questions, workers = names.question_ids(project, question), names.worker_ids(project.platform_id, worker)
    batch = Batch.objects.create(project=project, kind=kind)
    columns = {
        "question_id": [questions[name] for name in question],
        "worker_id": [workers[name] for name in worker],
        "label": label,
        "seconds": seconds,
        "submitted_at": submitted_at,
    }
    stored = bulk.insert(
        Answer,
        {name: column for name, column in columns.items() if column is not None},
        {"project_id": project.pk, "batch_id": batch.pk},
        unique=["question_id", "worker_id"],
    )
    if stored:
        signals.answers_changed.send(Project, project=project, question_ids=list(questions.values()))
    else:
        batch.delete()
    return stored
