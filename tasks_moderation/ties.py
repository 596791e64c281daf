"""Scoring a posting again when its project's questions or instructions change."""

from collections.abc import Collection
from typing import Any

from django.dispatch import receiver

from tasks_moderation import desks, intake, project_texts
from tasks_moderation.models import Posting
from tasks_moderation.rulebook import Rulebook
from workers.platforms import jobs
from workers.platforms.audit import Actor
from workers.projects import signals
from workers.projects.models import Project

_JOB = "moderation-questions"


@receiver(signals.questions_changed)
def _questions_changed(project: Project, question_ids: Collection[int] | None, **details: Any) -> None:
    project_texts.forget(project, question_ids)
    _request_scoring(project)


def _request_scoring(project: Project) -> None:
    if Posting.objects.filter(project=project).exists():
        title = f"Scoring the questions of {project.name}"
        jobs.enqueue(
            _JOB, project.platform_id, title, key=f"{_JOB}:{project.pk}", delay=5, project_id=project.pk
        )


@receiver(signals.settings_changed)
def _settings_changed(project: Project, fields: Collection[str], **details: Any) -> None:
    if "instructions" in fields:
        _request_scoring(project)


@jobs.handler(_JOB)
def _score_again(attempt: jobs.Attempt, project_id: int) -> None:
    desk, tied = desks.of(attempt.job.platform_id), Posting.objects.filter(project=project_id).current()
    for project in Project.objects.filter(pk=project_id):
        project_texts.of(project, Rulebook(desk.rules.all()))  # The long search, before anything is locked.
    for pk in list(tied.values_list("pk", flat=True)):
        # Read under the lock, or an edit arriving just now could be replaced by the older text.
        with attempt.writing():
            desks.lock(desk)
            if posting := tied.filter(pk=pk).first():
                intake.receive_again(posting, Actor("New questions"))
