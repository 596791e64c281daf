"""Starting, undoing and discarding an import. The work itself is done by a job."""

from dataclasses import asdict
from typing import Any

from django.db import transaction

from workers.formats.errors import InputError
from workers.platforms import jobs
from workers.platforms.audit import Actor
from workers.platforms.models import Job
from workers.projects import projects
from workers.projects.imports import undoing
from workers.projects.models import Import

State = Import.State
JOB = "import"


@transaction.atomic
def start(upload: Import, actor: Actor) -> None:
    """Queue the storing of a previewed import. Asking twice does it once."""
    _hold(upload)
    if upload.state != State.PREVIEW:
        return
    if problem := upload.preview.get("problem"):
        raise InputError(problem["text"])
    _queue(upload, State.STORING, f"Importing {upload.name}", actor)


@transaction.atomic
def undo(upload: Import, actor: Actor) -> None:
    """Queue the removal of what an import stored, or of what one that failed left out of sight."""
    _hold(upload)
    if upload.state == State.STORED or (upload.state == State.STORING and has_failed(upload)):
        _queue(upload, State.UNDOING, f"Undoing the import of {upload.name}", actor)


@transaction.atomic
def discard(upload: Import) -> bool:
    """Forget files that were only previewed. Returns whether the project made for them went too."""
    _hold(upload)
    if upload.state != State.PREVIEW:
        raise InputError(f"{upload.name} is no longer a preview.")
    project = upload.project
    upload.delete()
    unused = upload.made_project and not project.questions.exists() and not project.imports.exists()
    if unused:
        project.delete()
    return unused


def latest_job(upload: Import) -> Job | None:
    return jobs.latest(_key(upload))


def has_failed(upload: Import) -> bool:
    job = latest_job(upload)
    return job is None or job.status == Job.Status.FAILED


@jobs.handler(JOB, long=True)
def work_on(attempt: jobs.Attempt, import_id: int, actor: dict[str, Any]) -> dict[str, Any] | None:
    """Do whatever the import's state calls for, so that a repeat or a late retry is harmless."""
    upload = Import.objects.select_related("project").filter(pk=import_id).first()
    if upload and upload.state == State.UNDOING:
        undoing.undo(attempt, upload, Actor(**actor))
    if upload and upload.state == State.STORING:
        from workers.projects.imports import storing  # Loads polars, which start-up can do without.

        storing.store(attempt, upload, Actor(**actor))
        return upload.outcome
    return None


def _hold(upload: Import) -> None:
    projects.lock(upload.project)
    upload.refresh_from_db(fields=["state", "preview"])


def _queue(upload: Import, state: State, title: str, actor: Actor) -> None:
    # One at a time, since an answer that is still out of sight would keep out another import's.
    busy = (
        upload.project.imports.filter(state__in=[State.STORING, State.UNDOING]).exclude(pk=upload.pk).first()
    )
    if busy:
        advice = "Try it again or give it up first." if has_failed(busy) else "Wait until it has."
        raise InputError(f"The import of {busy.name} has not finished. {advice}")
    upload.change(state=state)
    # A host's user model may have a key that JSON cannot hold.
    who = asdict(actor) | {"user_id": actor.user_id and str(actor.user_id)}
    jobs.enqueue(JOB, upload.project.platform_id, title, key=_key(upload), import_id=upload.pk, actor=who)


def _key(upload: Import) -> str:
    return f"{JOB}:{upload.pk}"
