"""Keeping a project paused for as long as a posting tied to it stands rejected."""

from collections.abc import Collection
from typing import Any

from django.db.models import Q, QuerySet
from django.dispatch import receiver

from tasks_moderation.models import Posting
from workers.formats.errors import InputError, quoted
from workers.platforms.audit import Actor
from workers.projects import projects, signals
from workers.projects.models import Project


def set_hold(posting: Posting, wanted: bool, actor: Actor) -> None:
    """The last hold to go resumes the project. A pause that an operator made is left alone."""
    project = posting.project
    if project is None or not (wanted or posting.holds_project):
        return
    projects.lock(project)
    project.refresh_from_db(fields=["paused"])
    others = _holding(project).exclude(pk=posting.pk).exists()
    posting.holds_project = wanted and (posting.holds_project or others or not project.paused)
    posting.save(update_fields=["holds_project", "status"])
    if wanted:
        projects.update(project, actor, f"Posting {posting.external_id} was rejected.", paused=True)
    elif not others:
        projects.update(project, actor, f"Posting {posting.external_id} is no longer rejected.", paused=False)


def _holding(project: Project) -> QuerySet[Posting]:
    return Posting.objects.filter(Q(holds_project=True) | Q(status=Posting.Status.REJECTED), project=project)


@receiver(signals.settings_changed)
def _refuse_to_resume(project: Project, fields: Collection[str], **details: Any) -> None:
    if "paused" in fields and not project.paused and (posting := _holding(project).first()):
        raise InputError(
            f"The project stays paused, because its posting {quoted([posting.external_id])} was rejected. "
            "Approve the posting, or an edit of it, first."
        )
