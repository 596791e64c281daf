"""Sending postings to the crowd, and counting its votes. The review is an ordinary project."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Abs
from django.dispatch import receiver
from django.utils import timezone

from tasks_moderation import desks, scoring
from tasks_moderation.learning.selection import most_informative
from tasks_moderation.models import Desk, Label, Posting
from workers.formats.errors import InputError, quoted
from workers.formats.question_rows import QuestionRow
from workers.hits import markup, work_settings
from workers.platforms import audit, bulk, jobs
from workers.platforms.audit import Actor
from workers.platforms.models import Job
from workers.projects import answers, names, projects, questions
from workers.projects.models import Batch, Project
from workers.screening import signals

MAX_SENT_AT_ONCE = 5000
TEXT_SHOWN = 10_000
TALLY = "moderation-tally"

_SEND = "moderation-crowd"
_CANDIDATES = 20_000


def project_of(desk: Desk, actor: Actor) -> Project:
    """The review project, made when first needed. The desk's lock must be held."""
    if desk.crowd_project is None:
        desk.crowd_project = projects.create(
            desk.platform, "Posting review", actor, instructions=_rules(desk)
        )
        desk.save(update_fields=["crowd_project"])
        work_settings.update(desk.crowd_project, actor, open_to_all=True, hit_size=10, min_overlap=3)
    return desk.crowd_project


def show_rules(desk: Desk, actor: Actor) -> None:
    if desk.crowd_project:
        projects.update(desk.crowd_project, actor, "The rules changed.", instructions=_rules(desk))


def _rules(desk: Desk) -> str:
    lines = (
        f"- **{markup.literal(rule.name)}.** {markup.literal(' '.join(rule.explanation.split()))}"
        for rule in desk.rules.all()
    )
    return (
        "Each question is a task that somebody wants to publish. Do not do the task, or open its links. "
        "Choose **improper** if it breaks one of these rules, and **proper** if it does not.\n\n"
        + "\n".join(lines)
    )


def _text(posting: Posting) -> str:
    parts = [
        posting.title,
        posting.instructions,
        *posting.questions,
        *posting.project_questions,
        *posting.links,
    ]
    text = "\n\n".join(filter(None, parts)) or "(This posting has no text.)"
    if posting.requester:
        name = re.escape(posting.requester.external_id)
        text = re.sub(rf"(?<![a-z0-9]){name}(?![a-z0-9])", "[requester]", text, flags=re.IGNORECASE)
    quote = "\n".join(f"> {markup.literal(line)}" for line in text[:TEXT_SHOWN].splitlines())
    return f"{quote}\n\n**Is this task proper under the rules?** Judge it, but do not do it."


def name_questions(project: Project, postings: Sequence[Posting]) -> list[str]:
    """Each posting's question id. It is random, so that it gives away neither the posting nor the gold."""
    ids = [posting.question.external_id if posting.question else uuid4().hex for posting in postings]
    rows = names.question_ids(project, ids)
    for posting, name in zip(postings, ids, strict=True):
        if posting.question_id is None:
            Posting.objects.filter(pk=posting.pk).update(question=rows[name])
    return ids


def ask(project: Project, pks: Sequence[int], actor: Actor) -> list[str]:
    """Make the postings questions that workers can be shown, and return the questions' ids."""
    postings = list(Posting.objects.filter(pk__in=pks).select_related("requester", "question").order_by("pk"))
    ids = name_questions(project, postings)
    options = tuple(Label.values)
    rows = [QuestionRow(name, _text(posting), options) for name, posting in zip(ids, postings, strict=True)]
    questions.store(project, rows, actor)
    withdraw(project, [each.pk for each in postings if each.status == Posting.Status.REPLACED])
    return ids


def withdraw(project: Project, pks: Sequence[int]) -> None:
    """Pay for no more votes on these versions, which edits have replaced."""
    if asked := list(project.questions.filter(crowdqc_posting__in=pks).values_list("pk", flat=True)):
        questions.withdraw(project, asked)


@transaction.atomic
def send(desk: Desk, pks: Sequence[int], actor: Actor) -> int:
    """Send those of the postings that have not been sent yet, and return how many."""
    desks.lock(desk)
    unsent = Posting.objects.filter(desk=desk, pk__in=pks, sent_at=None).current()
    if new := list(unsent.values_list("pk", flat=True)):
        ask(project_of(desk, actor), new, actor)
        unsent.update(sent_at=timezone.now())
        audit.record(desk.pk, actor, "Sent postings to the crowd", f"{len(new):,}")
        request_tally(desk)
    return len(new)


def request_sending(desk: Desk, count: int, actor: Actor) -> Job:
    """Queue the sending of the most informative postings."""
    title = "Sending postings to the crowd"
    return jobs.enqueue(_SEND, desk.pk, title, desk_id=desk.pk, count=count, actor=actor.name)


def request_daily_share(desk: Desk, delay: float = 600) -> None:
    """The standing rule. It waits a while, so that it has more postings to choose from."""
    if desk.crowd_per_day:
        title = "Sending the day’s postings to the crowd"
        jobs.enqueue(_SEND, desk.pk, title, key=f"{_SEND}:{desk.pk}", delay=delay, desk_id=desk.pk)


def latest_job(desk: Desk) -> Job | None:
    return Job.objects.filter(platform=desk.pk, kind=_SEND, due_at__lte=timezone.now()).last()


@jobs.handler(_SEND)
def _send_most_informative(
    attempt: jobs.Attempt, desk_id: int, count: int | None = None, actor: str = "The standing rule"
) -> dict[str, Any]:
    desk = desks.of(desk_id)
    postings = Posting.objects.filter(desk=desk)
    if count is None:
        count = desk.crowd_per_day - postings.filter(sent_at__gte=timezone.now() - timedelta(days=1)).count()
    elif attempt.job.attempts > 1:  # An earlier attempt may have sent them.
        count -= postings.filter(sent_at__gte=attempt.job.created_at).count()
    if count <= 0:
        return {"sent": 0}
    unjudged = postings.current().filter(label="", sent_at=None, crowd_votes=0)
    risks = dict(unjudged.order_by(Abs(F("risk") - 0.5)).values_list("pk", "risk")[:_CANDIDATES])
    contents = [
        each for some in bulk.slices(list(risks)) for each in scoring.contents(postings.filter(pk__in=some))
    ]
    chosen = most_informative(contents, [risks[int(each.id)] for each in contents], count) if contents else []
    with attempt.writing():
        return {"sent": send(desk, [int(each.id) for each in chosen], Actor(actor))}


@transaction.atomic
def store_votes(
    desk: Desk,
    kind: Batch.Kind,
    posting: Sequence[str],
    worker: Sequence[str],
    label: Sequence[str],
    actor: Actor,
) -> int:
    """Store outside votes on the postings' current versions, all or none, and return how many were new."""
    desks.lock(desk)
    rows = (
        Posting.objects.filter(desk=desk).current().select_related("question").only("external_id", "question")
    )
    found = [each for some in bulk.slices(list(set(posting))) for each in rows.filter(external_id__in=some)]
    if unknown := set(posting) - {each.external_id for each in found}:
        raise InputError(f"There are votes on postings that are not here: {quoted(sorted(unknown))}.")
    if not found:
        return 0
    project = project_of(desk, actor)
    question = dict(zip((each.external_id for each in found), name_questions(project, found), strict=True))
    return answers.store(project, kind, [question[name] for name in posting], worker, label).created


def request_tally(desk: Desk, delay: float = 0) -> None:
    if desk.crowd_project_id:
        title = "Counting the crowd’s votes on postings"
        jobs.enqueue(TALLY, desk.pk, title, key=f"{TALLY}:{desk.pk}", delay=delay, desk_id=desk.pk)


@receiver(signals.run_published)
def _screened(project: Project, **details: Any) -> None:
    if desk := Desk.objects.filter(crowd_project=project).first():
        request_tally(desk)
