"""Asking for a screening, and finding the current one."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.db.transaction import get_connection
from django.dispatch import receiver
from django.utils import timezone

from workers.platforms import compiled, jobs, pruning
from workers.platforms.models import Job
from workers.projects import signals
from workers.projects.models import Project
from workers.screening.models import Run
from workers.stats.routing.overlap import refit_due

JOB = "screening"

SHORTEST_WAIT_SECONDS = 30
ANSWERS_PER_SECOND_OF_WAIT = 2_000
REST_PER_FIT = 5


def request(project: Project, delay: float = 0) -> Job:
    """Queue a screening. Requests made before it starts share it."""
    title = f"Screening {project.name}"
    return jobs.enqueue(
        JOB, project.platform_id, title, key=_key(project), delay=delay, project_id=project.pk
    )


def count_live_answers(run: Run, count: int) -> None:
    """Note answers absorbed since the fit. A refit follows after a wait, a short one if they are many."""
    sql = f"UPDATE {Run._meta.db_table} SET live_answers = live_answers + %s WHERE id = %s"
    [[run.live_answers]] = compiled.fetch(f"{sql} RETURNING live_answers", [count, run.pk], get_connection())
    before = run.live_answers - count
    if refit_due(run.answers, run.live_answers) and not refit_due(run.answers, before):
        request(run.project, delay=_rest_left(run))
    elif count and not before:
        request(run.project, delay=max(SHORTEST_WAIT_SECONDS, run.answers / ANSWERS_PER_SECOND_OF_WAIT))


def latest_job(project: Project) -> Job | None:
    return jobs.latest(_key(project))


def job_to_show(project: Project) -> Job | None:
    """The screening that an operator should wait for or know has failed; not a routine refit due later."""
    job = latest_job(project)
    return job if job and job.due_at <= timezone.now() else None


def current(project: Project) -> Run | None:
    return project.runs.filter(current=True).first()


def _rest_left(run: Run) -> float:
    """Refits that follow each other without a rest would slow the live work that brings them on."""
    if run.published_at is None:
        return 0
    rested = run.published_at + REST_PER_FIT * (run.published_at - run.created_at)
    return max(0, (rested - timezone.now()).total_seconds())


def _key(project: Project) -> str:
    return f"{JOB}:{project.pk}"


@receiver([signals.answers_changed, signals.gold_changed, signals.questions_changed, signals.policy_changed])
def _screen_again(project: Project, **details: Any) -> None:
    request(project)


@pruning.stale.append
def _old_runs(cutoff: datetime) -> QuerySet[Run]:
    return Run.objects.filter(current=False, created_at__lt=cutoff)
