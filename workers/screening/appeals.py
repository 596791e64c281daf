"""Filing and deciding appeals. A worker may read the errors of filing, so those are translated."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from workers.formats.errors import InputError
from workers.platforms import audit
from workers.platforms.audit import Actor
from workers.projects import projects
from workers.projects.models import Project, Worker
from workers.screening import decisions
from workers.screening.models import Appeal, Standing, Verdict

LONGEST_MESSAGE = 2000
LONGEST_RESPONSE = 1900
MOST_A_MONTH = 3

appeal_decided = Signal()
"""Sent inside the transaction, with `project`, whose lock is held, and `appeal`."""

restrictions = Signal()
"""Asks higher apps, with `project` and `worker`, whether they have redirected the worker themselves."""


class AlreadyOpen(InputError):
    """The worker has another appeal waiting."""


class AlreadyDecided(InputError):
    """The appeal was decided the other way, or in other words."""


def days_to_answer() -> int:
    return getattr(settings, "CROWDQC_APPEAL_DAYS", 3)


@transaction.atomic
def file(project: Project, worker: Worker, message: str) -> Appeal:
    """Open an appeal against an exclusion or a redirection. Sending the same one again changes nothing."""
    message = message.replace("\r\n", "\n").replace("\0", "").strip()
    if not message:
        raise InputError(_("Please write a few words about what happened."))
    if len(message) > LONGEST_MESSAGE:
        raise InputError(_("Please keep your message to %(most)d characters.") % {"most": LONGEST_MESSAGE})
    projects.lock(project)
    now = timezone.now()
    theirs = Appeal.objects.filter(project=project, worker=worker)
    if waiting := theirs.filter(status=Appeal.Status.OPEN).first():
        if waiting.message == message:
            return waiting
        raise AlreadyOpen(_("An earlier appeal is still waiting for an answer."))
    against = _appealable(project, worker)
    if not against:
        raise InputError(_("There is no exclusion or redirection to appeal against."))
    if theirs.filter(created_at__gt=now - timedelta(days=30)).count() >= MOST_A_MONTH:
        raise InputError(_("At most %(most)d appeals can be sent in 30 days.") % {"most": MOST_A_MONTH})
    due_at = now + timedelta(days=days_to_answer())
    return theirs.create(project=project, worker=worker, against=against, message=message, due_at=due_at)


@transaction.atomic
def decide(appeal: Appeal, upheld: bool, actor: Actor, response: str) -> Appeal:
    """Answer an appeal. Upholding it reinstates an excluded worker, and lifts a redirection."""
    response = response.replace("\r\n", "\n").strip()
    if not 0 < len(response) <= LONGEST_RESPONSE:
        raise InputError(f"Write a response of at most {LONGEST_RESPONSE:,} characters. The worker reads it.")
    project, status = appeal.project, Appeal.Status.UPHELD if upheld else Appeal.Status.REJECTED
    projects.lock(project)
    appeal.refresh_from_db()
    if appeal.status != Appeal.Status.OPEN:
        if (appeal.status, appeal.response) == (status, response):
            return appeal
        raise AlreadyDecided(f"This appeal was already {appeal.status} by {appeal.decided_by}.")
    if upheld:
        verdict = Verdict.objects.filter(project=project, worker=appeal.worker)
        reason = f"Appeal upheld: {response}"
        if appeal.against == Standing.EXCLUDE:
            decisions.reinstate(verdict, actor, reason)
        else:
            decisions.override(verdict.filter(value=Standing.REDIRECT), Standing.RETAIN, actor, reason)
    appeal.status, appeal.response = status, response
    appeal.decided_at, appeal.decided_by = timezone.now(), actor.name
    appeal.save()
    subject = f"{project.name}: worker {appeal.worker}"
    audit.record(project.platform_id, actor, f"{status.label} an appeal", subject, response)
    appeal_decided.send(Appeal, project=project, appeal=appeal)
    return appeal


def _appealable(project: Project, worker: Worker) -> str:
    value = Verdict.objects.filter(project=project, worker=worker).values_list("value", flat=True).first()
    if value in (Standing.EXCLUDE, Standing.REDIRECT):
        return str(value)
    replies = restrictions.send(Appeal, project=project, worker=worker)
    return Standing.REDIRECT if any(restricted for _receiver, restricted in replies) else ""
