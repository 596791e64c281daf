"""Keeping a project paused for as long as a posting tied to it stands rejected."""

from tasks_moderation.models import Posting
from workers.platforms.audit import Actor
from workers.projects import projects


def set_hold(posting: Posting, wanted: bool, actor: Actor) -> None:
    """The last hold to go resumes the project. A pause that an operator made is left alone."""
    project = posting.project
    if project is None or not (wanted or posting.holds_project):
        return
    projects.lock(project)
    project.refresh_from_db(fields=["paused"])
    others = Posting.objects.filter(project=project, holds_project=True).exclude(pk=posting.pk).exists()
    posting.holds_project = wanted and (posting.holds_project or others or not project.paused)
    posting.save(update_fields=["holds_project"])
    if wanted:
        projects.update(project, actor, f"Posting {posting.external_id} was rejected.", paused=True)
    elif not others:
        projects.update(project, actor, f"Posting {posting.external_id} is no longer rejected.", paused=False)
