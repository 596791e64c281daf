"""The operator's queue of workers whom the screening cannot decide."""

from collections.abc import Iterator

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from workers.formats.errors import InputError
from workers.formats.report import counted
from workers.hits import reviews
from workers.platforms import home, roles
from workers.platforms.admin.posted import posted_ids
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects.admin import pages
from workers.projects.models import Project
from workers.screening import decisions
from workers.stats.routing.profile import REVIEW_REASONS

_PAGE_SIZE = 50


@home.attention.append
def _waiting(request: HttpRequest) -> Iterator[home.Attention]:
    mine = reviews.waiting().filter(project__platform__in=roles.platform_ids(request))
    for pk, name, count in mine.values_list("project", "project__name").annotate(Count("pk")):
        yield home.Attention(
            "decision",
            f"{counted(count, 'undecided worker')} in {name}",
            "Their probation has run out, or they skip too much to be judged. They can work meanwhile.",
            pages.url("probation", pk),
            "Decide",
        )


@pages.project_page("live/undecided/", "probation")
def queue(request: HttpRequest, project: Project) -> HttpResponse:
    waiting = reviews.waiting().filter(project=project).select_related("worker").order_by("pk")
    if request.method == "POST":
        roles.require(request, Right.OPERATE, project.platform_id)
        try:
            messages.success(request, _decide(request, project))
        except InputError as problem:
            messages.error(request, f"Nothing was changed. {problem}")
        return redirect(request.path)
    page = Paginator(waiting, _PAGE_SIZE).get_page(request.GET.get("page"))
    verdicts = {
        each.worker_id: each for each in project.verdicts.filter(worker__in=[p.worker_id for p in page])
    }
    rows = [(place, verdicts.get(place.worker_id), REVIEW_REASONS[place.review]) for place in page]  # type: ignore[index]
    return pages.render(
        request, project, "crowdqc/hits/admin/probation.html", "Undecided workers", page=page, rows=rows
    )


def _decide(request: HttpRequest, project: Project) -> str:
    ticked = posted_ids(request, "selected")
    if not ticked:
        raise InputError("Tick at least one worker.")
    actor, choice = Actor.of(request), request.POST.get("decision", "")
    if choice == "extend":
        return f"Gave {counted(reviews.extend(project, ticked, actor), 'worker')} more time on probation."
    reason = request.POST.get("reason", "")
    count = decisions.override(project.verdicts.filter(worker__in=ticked), choice, actor, reason)
    return f"Set {counted(count, 'worker')} to {choice}. You can undo this on a worker's page."
