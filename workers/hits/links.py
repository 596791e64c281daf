"""Workers' signed, revocable links."""

from collections.abc import Iterable

from django.core.signing import BadSignature, Signer
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse

from workers.formats.errors import InputError
from workers.hits.models import Participation, WorkerLink
from workers.platforms import addresses, audit
from workers.platforms.audit import Actor
from workers.projects import projects as project_changes
from workers.projects.models import Project, Worker


@transaction.atomic
def issue(worker: Worker, actor: Actor, projects: Iterable[Project] = ()) -> WorkerLink:
    """The worker's one link, made if they have none, with an invitation to each of these projects."""
    for project in sorted(projects, key=lambda each: each.pk):
        invite(project, worker)
    link, made = WorkerLink.objects.get_or_create(worker=worker, only_project=None)
    if made:
        audit.record(worker.platform_id, actor, "Made a worker link", f"worker {worker}")
    return link


def invite(project: Project, worker: Worker) -> Participation:
    """Put the project on the worker's link. Call inside a transaction."""
    if project.platform_id != worker.platform_id:
        raise InputError("The worker and the project belong to different platforms.")
    project_changes.lock(project)
    return Participation.objects.get_or_create(project=project, worker=worker)[0]


@transaction.atomic
def revoke(worker: Worker, actor: Actor) -> int:
    """Stop the worker's links from working. Their answers and unfinished HITs stay."""
    count, _ = WorkerLink.objects.filter(worker=worker).delete()
    if count:
        audit.record(worker.platform_id, actor, "Revoked a worker link", f"worker {worker}")
    return count


def token(link: WorkerLink) -> str:
    return _signer().sign(link.key)


def find(signed: str) -> WorkerLink | None:
    try:
        key = _signer().unsign(signed)
    except BadSignature:
        return None
    return WorkerLink.objects.select_related("worker").filter(key=key).first()


def path(link: WorkerLink) -> str:
    return reverse("crowdqc:work_home", args=[token(link)])


def url(link: WorkerLink, request: HttpRequest | None = None) -> str:
    return addresses.absolute(request, path(link))


def projects_of(link: WorkerLink) -> QuerySet[Project]:
    worker = link.worker
    on_platform = Project.objects.filter(platform=worker.platform_id)
    if link.only_project_id:
        sent_to = worker.participations.filter(project=link.only_project_id).values("sent_to")
        return on_platform.filter(Q(pk=link.only_project_id) | Q(pk__in=sent_to))
    return on_platform.filter(
        Q(pk__in=worker.participations.values("project"))
        | Q(pk__in=worker.verdicts.values("project"))
        | Q(work_settings__open_to_all=True)
    )


def _signer() -> Signer:
    return Signer(salt="crowdqc.worker-link", sep=".")
