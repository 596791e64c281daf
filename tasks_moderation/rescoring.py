"""Scoring undecided postings again, after the model, the rules or the rejections have changed."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import Q
from django.utils import timezone

from tasks_moderation import announcements, copies, desks, scoring
from tasks_moderation.models import Desk, Label, Posting, RejectedBand
from tasks_moderation.models.postings import PostingQuerySet
from workers.platforms import bulk, jobs
from workers.platforms.models import Job

RECENT = timedelta(days=7)
"""A posting allowed longer ago than this is left alone."""

_AT_ONCE = 500
_FIELDS = {*scoring.ASSESSED_FIELDS, *scoring.PLACED_FIELDS, *copies.FIELDS}

Status = Posting.Status


def request(desk: Desk) -> Job:
    key = f"moderation-rescoring:{desk.pk}"
    return jobs.enqueue("moderation-rescoring", desk.pk, "Scoring postings again", key=key, desk_id=desk.pk)


def request_copies(desk: Desk) -> None:
    """Rejections made in the next few seconds share the job."""
    title = "Looking for near-copies of rejected postings"
    key = f"moderation-copies:{desk.pk}"
    jobs.enqueue("moderation-copies", desk.pk, title, key=key, delay=10, desk_id=desk.pk)


def _undecided(rows: PostingQuerySet) -> PostingQuerySet:
    recent = Q(status=Status.ALLOWED, created_at__gt=timezone.now() - RECENT)
    return rows.filter(Q(status=Status.WAITING) | recent)


@jobs.handler("moderation-rescoring", long=True)
def _rescore(attempt: jobs.Attempt, desk_id: int) -> dict[str, Any]:
    desk = desks.of(desk_id)
    pks = list(_undecided(Posting.objects.filter(desk=desk)).order_by("pk").values_list("pk", flat=True))
    moved = 0
    for done, some in enumerate(bulk.slices(pks, _AT_ONCE)):
        attempt.progress(done * _AT_ONCE / len(pks), "Scoring")
        contents = list(scoring.contents(Posting.objects.filter(pk__in=some)))
        assessments = dict(zip((each.id for each in contents), scoring.assess(desk, contents), strict=True))

        def reassess(postings: list[Posting], found: dict[str, scoring.Assessment] = assessments) -> None:
            for posting in postings:
                found[str(posting.pk)].apply(posting)
                if not desk.review_first_posting:
                    posting.triggers.pop("first_posting", None)

        moved += _revise(attempt, desk, some, reassess)
    return {"scored": len(pks), "moved": moved}


@jobs.handler("moderation-copies")
def _find_copies(attempt: jobs.Attempt, desk_id: int) -> dict[str, Any]:
    """Call back the copies that came before their original's rejection, and free those of an undone one."""
    desk = desks.of(desk_id)
    undecided = _undecided(Posting.objects.filter(desk=desk))
    rejected = np.fromiter(RejectedBand.objects.filter(desk=desk).values_list("key", flat=True), np.int64)
    unmarked = {
        pk: copies.unpack(bands) for pk, bands in undecided.filter(copy_of=None).values_list("pk", "bands")
    }
    owners = np.repeat(list(unmarked), [len(bands) for bands in unmarked.values()])
    pks = np.unique(owners[np.isin(np.concatenate([rejected[:0], *unmarked.values()]), rejected)]).tolist()
    freed = undecided.filter(copy_of__isnull=False).exclude(copy_of__label=Label.IMPROPER)
    pks += freed.values_list("pk", flat=True)
    moved = sum(
        _revise(attempt, desk, some, lambda postings: copies.mark(desk, postings))
        for some in bulk.slices(pks, _AT_ONCE)
    )
    return {"moved": moved}


def _revise(
    attempt: jobs.Attempt, desk: Desk, pks: Sequence[int], change: Callable[[list[Posting]], None]
) -> int:
    """Change those of the postings that are still undecided, and return how many had a change of status."""
    with attempt.writing():
        desks.lock(desk)
        postings = list(_undecided(Posting.objects.filter(pk__in=pks)).select_related("requester", "project"))
        before = [(posting.status, _state(posting)) for posting in postings]
        change(postings)
        moved = []
        for posting, (status, state) in zip(postings, before, strict=True):
            scoring.place(desk, posting)
            if _state(posting) != state:
                posting.save(update_fields=_FIELDS)
            if posting.status != status:
                moved.append(posting)
        announcements.announce(desk, announcements.SCORED, moved)
    return len(moved)


def _state(posting: Posting) -> tuple[object, ...]:
    drivers = [text for _, text, _ in posting.drivers]
    return posting.risk, posting.rank, dict(posting.triggers), drivers
