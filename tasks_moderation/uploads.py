"""Files of postings and votes, which a job checks whole and then stores in short transactions."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from tasks_moderation import crowd_review, desks, intake
from tasks_moderation.models import Desk, Upload
from workers.formats import sources
from workers.formats.errors import InputError, quoted
from workers.platforms import bulk, jobs
from workers.platforms.audit import Actor
from workers.platforms.models import Job
from workers.projects.models import Batch

JOB = "moderation-upload"
FAILED_FILES_KEPT = timedelta(days=7)

_AT_ONCE = 500


@transaction.atomic
def start(desk: Desk, postings: sources.Upload | None, votes: sources.Upload | None, actor: Actor) -> Job:
    desk.uploads.filter(created_at__lt=timezone.now() - FAILED_FILES_KEPT).delete()
    given = {role: file for role, file in {"postings": postings, "votes": votes}.items() if file}
    files = {role: desk.uploads.create(name=file.name, data=file.data).pk for role, file in given.items()}
    title = f"Importing {' and '.join(file.name for file in given.values())}"
    return jobs.enqueue(JOB, desk.pk, title, desk_id=desk.pk, actor=actor.name, files=files)


def _file(desk: Desk, pk: int) -> sources.Upload:
    stored = desk.uploads.filter(pk=pk).first()
    if stored is None:
        raise InputError("The file is no longer kept. Upload it again.")
    return sources.Upload(stored.name, bytes(stored.data))


@jobs.handler(JOB, long=True)
def _store(attempt: jobs.Attempt, desk_id: int, actor: str, files: dict[str, int]) -> dict[str, Any]:
    from workers.formats.postings import read_postings, read_votes  # They load polars, which is slow.

    desk = desks.of(desk_id)
    attempt.progress(0.01, "Reading")
    rows = read_postings(_file(desk, files["postings"])) if "postings" in files else []
    arrivals = [intake.Arrival(**vars(row)) for row in rows]
    intake.check(arrivals)
    votes = read_votes(_file(desk, files["votes"])) if "votes" in files else None
    if votes:
        here = desk.postings.values_list("external_id", flat=True)
        if unknown := set(votes.names("question")) - {row.id for row in rows} - set(here):
            raise InputError(f"There are votes on postings that are not here: {quoted(sorted(unknown))}.")

    result = {"postings": len(arrivals), "labelled": sum(bool(row.label) for row in rows), "waiting": 0}
    # History goes first, so that it counts towards the other postings' requesters and near-copies.
    arrivals.sort(key=lambda arrival: not arrival.label)
    for done, some in enumerate(bulk.slices(arrivals, _AT_ONCE)):
        attempt.progress(0.05 + 0.9 * done * _AT_ONCE / len(arrivals), "Scoring")
        stored = intake.receive(desk, some, Actor(actor))
        result["waiting"] += sum(posting.status == posting.Status.WAITING for posting in stored)
    with attempt.writing():
        if votes:
            cells = votes.columns()
            result["votes"] = crowd_review.store_votes(
                desk, Batch.Kind.IMPORT, cells["question"], cells["worker"], cells["label"], Actor(actor)
            )
        Upload.objects.filter(pk__in=files.values()).delete()
    return result
