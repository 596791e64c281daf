"""An operator's redirection of chosen workers to easier work."""

import math
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.dispatch import receiver

from workers.formats.errors import InputError
from workers.hits import links
from workers.hits.models import Participation
from workers.platforms import audit
from workers.platforms.audit import Actor
from workers.projects import projects
from workers.projects.models import Project, Worker
from workers.screening import appeals
from workers.screening.models import Appeal

_LIFTED = {"redirected": False, "ceiling": None, "sent_to": None}


@transaction.atomic
def redirect(
    project: Project,
    workers: Sequence[Worker],
    actor: Actor,
    reason: str = "",
    ceiling: float | None = None,
    send_to: Project | None = None,
) -> int:
    """Give workers easier HITs whatever their verdict, until they are restored.

    With a `ceiling` they get no harder question. With `send_to` they get that project in place of this one.
    """
    if ceiling is not None and not math.isfinite(ceiling):
        raise InputError("The difficulty ceiling must be a number.")
    if send_to and (send_to == project or send_to.platform_id != project.platform_id):
        raise InputError("Workers can be sent only to another project of the same platform.")
    # In one order, so that two operators sending workers opposite ways cannot deadlock.
    for each in sorted(filter(None, [project, send_to]), key=lambda each: each.pk):
        projects.lock(each)
    for worker in workers:
        place = links.invite(project, worker)
        place.redirected, place.ceiling, place.sent_to = True, ceiling, send_to
        place.save()
        if send_to:
            links.invite(send_to, worker)
    if send_to:
        # Whoever was once sent from there to here would otherwise have work in neither.
        send_to.participations.filter(worker__in=workers, sent_to=project).update(sent_to=None)
    detail = {"ceiling": ceiling, "sent_to": send_to and send_to.name}
    _audit(project, workers, actor, "Redirected", reason, **detail)
    return len(workers)


@transaction.atomic
def restore(project: Project, workers: Sequence[Worker], actor: Actor, reason: str = "") -> int:
    """Lift an operator's redirection, so that the verdict alone decides. Returns how many had one."""
    projects.lock(project)
    count = project.participations.filter(worker__in=workers, redirected=True).update(**_LIFTED)
    if count:
        _audit(project, workers, actor, "Lifted a redirection", reason)
    return count


def _audit(
    project: Project, workers: Sequence[Worker], actor: Actor, action: str, reason: str, **detail: Any
) -> None:
    names = [worker.external_id for worker in workers]
    who = f"worker {names[0]}" if len(names) == 1 else f"{len(names):,} workers"
    audit.record(
        project.platform_id, actor, action, f"{project.name}: {who}", reason, workers=names, **detail
    )


@receiver(appeals.appeal_decided)
def _follow_appeal(project: Project, appeal: Appeal, **details: Any) -> None:
    if appeal.status == Appeal.Status.UPHELD:
        Participation.objects.filter(project=project, worker=appeal.worker_id).update(**_LIFTED)


@receiver(appeals.restrictions)
def _restriction(project: Project, worker: Worker, **details: Any) -> bool:
    return project.participations.filter(worker=worker, redirected=True).exists()
