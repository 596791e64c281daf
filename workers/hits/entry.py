"""The way in from a panel such as Prolific.

Anyone can type any id, so an id is never a password: it belongs to the first browser that brings it, and
opens nothing that was stored under it before.
"""

import re
import secrets

from django.db import transaction
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from workers.formats.errors import InputError
from workers.hits import work_settings
from workers.hits.models import Participation, WorkerLink, WorkSettings
from workers.platforms import audit
from workers.platforms.audit import Actor
from workers.projects import projects
from workers.projects.models import Project, Worker

PARTICIPANT_ID = re.compile(r"\w[\w.:-]{0,99}", re.ASCII)


@transaction.atomic
def switch(project: Project, on: bool, actor: Actor) -> None:
    """Turning it on again makes a new address, so an old one that has spread stays dead."""
    work_settings.update(project, actor, entry_key=secrets.token_hex(16) if on else "")
    audit.record(project.platform_id, actor, f"Turned the entry link {'on' if on else 'off'}", project.name)


def find(key: str) -> WorkSettings | None:
    return WorkSettings.objects.exclude(entry_key="").filter(entry_key=key).select_related("project").first()


def returning(project: Project, participant: str, browser: str) -> WorkerLink | None:
    """The link that this browser was given under this id."""
    return WorkerLink.objects.filter(key=_link_key(project, participant, browser)).first()


@transaction.atomic
def admit(settings: WorkSettings, participant: str, browser: str) -> WorkerLink:
    """A link to this project alone. `browser` is the visitor's secret, with which they can repeat this."""
    project = settings.project
    if not PARTICIPANT_ID.fullmatch(participant):
        raise InputError(_("Please enter your participant id exactly as your panel shows it."))
    projects.lock(project)
    if link := returning(project, participant, browser):
        return link
    if project.participations.exclude(participant="").count() >= settings.entry_places:
        raise InputError(_("Sorry, all the places in this project are taken."))
    worker = _new_worker(project, participant)
    Participation.objects.create(project=project, worker=worker, participant=participant)
    key = _link_key(project, participant, browser)
    return WorkerLink.objects.create(key=key, worker=worker, only_project=project)


def _new_worker(project: Project, participant: str) -> Worker:
    """Named by the id and this project, so that it is never a worker whom the platform vouches for."""
    known = {"worker__external_id": participant}
    if not (project.participations.filter(**known).exists() or project.verdicts.filter(**known).exists()):
        name = f"{participant}@{project.slug}"
        worker, new = Worker.objects.get_or_create(platform_id=project.platform_id, external_id=name)
        if new:
            return worker
    raise InputError(
        _(
            "This id has already been used here. If that was you, open this page in the browser that you "
            "used then, or ask the project’s team for your personal link."
        )
    )


def _link_key(project: Project, participant: str, browser: str) -> str:
    secret = f"{project.pk} {participant} {browser}"
    return salted_hmac("crowdqc.entry", secret, algorithm="sha256").hexdigest()[:24]


def is_complete(settings: WorkSettings, place: Participation, hits: int, stopped: bool) -> bool:
    """Whether a participant has earned the completion code: for all their HITs, or all that they could get.

    An exclusion is among the things that stop them, since it never decides pay.
    """
    return bool(place.participant) and hits > 0 and (hits >= settings.entry_hits or stopped)
