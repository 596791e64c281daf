"""Asking for a screening, and finding the current one."""

from typing import Any

from django.dispatch import receiver

from workers.platforms import jobs
from workers.platforms.models import Job
from workers.projects import signals
from workers.projects.models import Project
from workers.screening.models import Run

JOB = "screening"


def request(project: Project, delay: float = 0) -> Job:
    """Queue a screening. Requests made before it starts share it."""
    title = f"Screening {project.name}"
    return jobs.enqueue(
        JOB, project.platform_id, title, key=_key(project), delay=delay, project_id=project.pk
    )


def latest_job(project: Project) -> Job | None:
    return jobs.latest(_key(project))


def current(project: Project) -> Run | None:
    return Run.objects.filter(project=project, current=True).first()


def _key(project: Project) -> str:
    return f"{JOB}:{project.pk}"


@receiver([signals.answers_changed, signals.gold_changed, signals.questions_changed, signals.policy_changed])
def _screen_again(project: Project, **details: Any) -> None:
    request(project)
