"""Leasing HITs to workers, and taking their answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from workers.formats.choices import is_offered, join_choices, split_choices
from workers.formats.errors import InputError, quoted
from workers.hits import choosing, openings, profiles, reviews, sql
from workers.hits.models import Assignment, Lease, Participation, WorkSettings
from workers.platforms import bulk, compiled
from workers.projects import projects
from workers.projects.models import Project, Question, Worker
from workers.projects.questions import held
from workers.screening import submissions
from workers.screening.models import Verdict
from workers.stats.routing.profile import Profile

Status = Assignment.Status
Why = Literal["", "paused", "sent_elsewhere", "nothing_fits", "nothing_left"]

_RELEASE = "DELETE FROM {Lease} WHERE worker_id = %(worker)s AND question_id {in_ids}"
_COUNTED = ("skips", "gold_skips", "window_start", "review", "review_from", "last_submitted_at")


class Conflict(InputError):
    """The assignment was already submitted, with other answers."""


@dataclass(frozen=True)
class Offer:
    outcome: Literal["new", "open", "no_work", "excluded"]
    assignment: Assignment | None = None
    why: Why = ""
    """Why there is no work."""


@dataclass(frozen=True)
class Reply:
    question: str
    label: str | None
    """None or empty for "can't answer this"."""
    seconds: float | None = None


@dataclass(frozen=True)
class Receipt:
    assignment: Assignment
    verdict: Verdict
    repeat: bool


def questions(assignment: Assignment) -> list[Question]:
    """In the order to show them, without any that has since been removed."""
    return _in_order(assignment, _questions(assignment.question_ids))


def _in_order(assignment: Assignment, found: Sequence[Question]) -> list[Question]:
    by_row = {question.pk: question for question in found}
    return [by_row[pk] for pk in assignment.question_ids if pk in by_row]


@transaction.atomic
def request(project: Project, worker: Worker) -> Offer:
    """The worker's open HIT, or a new one that fits them."""
    projects.share(project, worker)
    now = timezone.now()
    settings, _, verdict, place, open_hit = profiles.situation(project, worker)
    if verdict.enforced:
        return Offer("excluded")
    if open_hit and open_hit.expires_at > now:
        open_hit.project, open_hit.worker = project, worker
        return Offer("open", open_hit)
    if project.paused:
        return Offer("no_work", why="paused")
    if place.sent_to_id:
        return Offer("no_work", why="sent_elsewhere")
    if open_hit:
        open_hit.status = Status.LAPSED
        compiled.update(open_hit, ["status"])
    offer = _offer(project, worker, settings, profiles.profile(verdict, place), now)
    turned_away_at = None if offer.assignment else place.turned_away_at or now
    if place.pk is None or place.turned_away_at != turned_away_at:
        place.turned_away_at = turned_away_at
        _save(place, ["turned_away_at"])
    return offer


def _offer(
    project: Project, worker: Worker, settings: WorkSettings, profile: Profile, now: datetime
) -> Offer:
    expires_at = now + timedelta(minutes=settings.lease_minutes)
    chosen, any_open = choosing.choose(project, worker.pk, settings.policy, profile, now)
    if chosen:
        bulk.insert(Lease, {"question_id": chosen}, {"worker_id": worker.pk, "expires_at": expires_at})
    # No question comes twice, so a small crowd could finish only by going back to the HITs that it left.
    for assignment in () if chosen else _lapsed(project.pk, worker.pk):
        free = choosing.still_free(worker.pk, assignment.question_ids, now)
        if not any(free.values()):
            continue
        chosen = [pk for pk in assignment.question_ids if all(free.values()) or free.get(pk)]
        Lease.objects.filter(worker=worker, question__in=chosen).update(expires_at=expires_at)
        if chosen != assignment.question_ids:
            break  # What is left of it becomes a HIT of its own, and the old one still takes late answers.
        assignment.status, assignment.expires_at = Status.OPEN, expires_at
        assignment.save(update_fields=["status", "expires_at"])
        return Offer("open", assignment)
    if chosen:
        assignment = Assignment(
            project=project,
            worker=worker,
            question_ids=chosen,
            redirected=profile.is_redirected or profile.ceiling is not None,
            price=settings.price_per_answer,
            created_at=now,
            expires_at=expires_at,
        )
        compiled.create(assignment)
        return Offer("new", assignment)
    limited = any_open or (profile.ceiling is not None and project.openings.filter(wanted__gt=0).exists())
    return Offer("no_work", why="nothing_fits" if limited else "nothing_left")


def submit(assignment: Assignment, replies: Sequence[Reply]) -> Receipt:
    """Take a reply to each of the HIT's questions. This is the only way in for a live worker's answers.

    Repeating it changes nothing. Answers are kept even if they are late or the worker is by now excluded.
    """
    project, worker = assignment.project, assignment.worker
    with transaction.atomic():
        projects.share(project, worker)
        given = _matched(assignment, _hold(assignment.question_ids), replies)
        settings, run, verdict, place, open_hit = profiles.situation(project, worker)
        if assignment != open_hit and assignment not in _lapsed(project.pk, worker.pk):
            assignment.refresh_from_db()
            _require_same(assignment, given)
            return Receipt(assignment, verdict, repeat=True)
        ids = [question.pk for question in given]
        skipped = [question.pk for question, reply in given.items() if not reply.label]
        votes = [submissions.Given(each, reply.label or "", reply.seconds) for each, reply in given.items()]
        sql.rows(_RELEASE, worker=worker.pk, ids=[pk for pk in ids if pk not in skipped])
        if skipped:
            leases = Lease.objects.filter(worker=worker, question__in=skipped)
            leases.update(skipped=True, expires_at=timezone.now())
        submission = submissions.record(run, worker, verdict, votes)
        assignment.batch, now = submission.batch, submission.batch.created_at
        openings.refresh(project, ids, settings.policy)

        gold = set(submission.gold)
        assignment.status, assignment.submitted_at = Status.SUBMITTED, now
        assignment.replies = {str(each.pk): [reply.label, reply.seconds] for each, reply in given.items()}
        assignment.answers, assignment.skips = submission.answers, len(skipped)
        assignment.gold_answers = len(gold.difference(skipped))
        compiled.update(
            assignment, ["status", "submitted_at", "replies", "answers", "skips", "gold_answers", "batch"]
        )

        profiles.follow_window(verdict, place)
        place.skips += len(skipped)
        place.gold_skips += len(gold.intersection(skipped))
        place.review = reviews.reason(settings.policy, verdict, place)
        place.last_submitted_at = now
        _save(place, _COUNTED)
    return Receipt(assignment, verdict, repeat=False)


def _save(place: Participation, fields: Sequence[str]) -> None:
    if place.pk:
        compiled.update(place, fields)
    else:
        compiled.create(place)


def _matched(
    assignment: Assignment, found: Sequence[Question], replies: Sequence[Reply]
) -> dict[Question, Reply]:
    """Each question with its reply, whose label is in its one spelling."""
    asked = {question.external_id: question for question in _in_order(assignment, found)}
    counts = Counter(reply.question for reply in replies)
    # A reply to a question that was removed after the lease is no fault of the worker's.
    strange = [name for name in counts if name not in asked]
    if len(strange) > len(assignment.question_ids) - len(asked):
        raise InputError(f"These questions are not in this HIT: {quoted(strange)}.")
    if twice := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"These questions are answered more than once: {quoted(twice)}.")
    if missing := [name for name in asked if name not in counts]:
        raise InputError(
            f"These questions have no answer: {quoted(missing)}. Send an empty label for “can't answer this”."
        )
    return {
        asked[reply.question]: replace(reply, label=_label(asked[reply.question], reply.label or ""))
        for reply in replies
        if reply.question in asked
    }


def _label(question: Question, label: str) -> str:
    spelled = join_choices(split_choices(label, question.options)) or label
    if label and not is_offered(spelled, question.options, question.multiple):
        raise InputError(
            f"{quoted([label])} is not an option of question {question.external_id!r}. "
            f"Choose from {quoted(question.options)}."
        )
    return spelled


def _require_same(assignment: Assignment, given: dict[Question, Reply]) -> None:
    if any(assignment.replies[str(question.pk)][0] != reply.label for question, reply in given.items()):
        raise Conflict("This HIT was already submitted, with different answers. The first ones stand.")


_hold = compiled.query(held)


@compiled.query
def _questions(ids: list[int]) -> QuerySet[Question]:
    return Question.objects.filter(compiled.among("pk", ids))


@compiled.query
def _lapsed(project_id: int, worker_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(project=project_id, worker=worker_id, status=Status.LAPSED)
