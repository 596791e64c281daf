"""A HIT's answers, saved one at a time so that a reload or a dropped line loses none."""

from django.db import transaction
from django.utils import timezone

from workers.formats.choices import is_offered
from workers.hits import assignments
from workers.hits.assignments import Receipt, Reply
from workers.hits.models import Assignment
from workers.projects.models import Project, Question, Worker

Status = Assignment.Status


def unfinished(project: Project, worker: Worker) -> Assignment | None:
    """The HIT to go on with: the one on lease, or one that was begun, however long ago."""
    theirs = Assignment.objects.filter(
        project=project, worker=worker, status__in=[Status.OPEN, Status.LAPSED]
    )
    now = timezone.now()
    return next(
        (each for each in theirs.order_by("-expires_at") if each.replies or each.expires_at > now), None
    )


def label(assignment: Assignment, question: Question) -> str | None:
    """The saved label: empty for a skip, and None if there is none or its option has been withdrawn."""
    saved: str | None = assignment.replies.get(str(question.pk), [None])[0]
    return saved if not saved or is_offered(saved, question.options, question.multiple) else None


@transaction.atomic
def save(assignment: Assignment, question: Question, chosen: str) -> None:
    """Keep a label, or the empty one for a skip. Its time is that since the worker's last step."""
    assignment.refresh_from_db(
        fields=["status", "replies", "saved_at"], from_queryset=Assignment.objects.select_for_update()
    )
    if assignment.status == Status.SUBMITTED:
        return
    now = timezone.now()
    _, earlier = assignment.replies.get(str(question.pk), ("", 0))
    seconds = earlier + (now - (assignment.saved_at or assignment.created_at)).total_seconds()
    assignment.replies[str(question.pk)] = [chosen, round(seconds, 2)]
    assignment.saved_at = now
    assignment.save(update_fields=["replies", "saved_at"])


def first_missing(assignment: Assignment, questions: list[Question]) -> Question | None:
    return next((each for each in questions if label(assignment, each) is None), None)


def send(assignment: Assignment, questions: list[Question]) -> Receipt:
    """Submit a draft in which nothing is missing."""
    replies = [Reply(each.external_id, *assignment.replies[str(each.pk)]) for each in questions]
    return assignments.submit(assignment, replies)
