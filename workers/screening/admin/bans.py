"""A second look at the workers whom an imported export says were banned or rejected."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.template.loader import render_to_string

from workers.platforms.admin.responses import csv_download
from workers.projects.admin import pages
from workers.projects.models import Project
from workers.report.bans import FINDING_TERMS, ReviewedBan, count_findings, review_bans
from workers.screening.models import Verdict
from workers.screening.models.verdicts import explain

TONES = {"cleared": "good", "undecided": "warn", "confirmed": "bad"}


@pages.project_page("workers/bans/", "bans")
def bans_page(request: HttpRequest, project: Project) -> HttpResponseBase:
    reviewed = _reviewed(project)
    tiles = _tiles(reviewed)
    show = request.GET["show"] if request.GET.get("show") in FINDING_TERMS else ""
    if show:
        reviewed = [ban for ban in reviewed if ban.finding == show]
    if "download" in request.GET:
        name = "invite-back" if show == "cleared" else "banned"
        return csv_download(f"{project.slug}-{name}.csv", ReviewedBan._fields, reviewed)
    page = Paginator(reviewed, 50).get_page(request.GET.get("page"))
    shown = project.verdicts.filter(worker__external_id__in=[ban.worker for ban in page])
    verdicts = dict(shown.values_list("worker__external_id", "pk"))
    rows = [(ban, TONES[ban.finding], verdicts.get(ban.worker)) for ban in page]
    context: dict[str, Any] = {"page": page, "rows": rows, "tiles": tiles, "show": show}
    return pages.render(request, project, "crowdqc/imports/bans.html", "The platform’s bans", **context)


@pages.panels.append
def _panel(request: HttpRequest, project: Project) -> str:
    if not project.bans.exists():
        return ""
    context = {"project": project, "tiles": _tiles(_reviewed(project))}
    return render_to_string("crowdqc/imports/bans_panel.html", context)


def _reviewed(project: Project) -> list[ReviewedBan]:
    verdicts = Verdict.objects.filter(project=project, worker__bans__project=project)
    rows = verdicts.values_list("worker__external_id", "value", "ruling", "ruling_reason", "computed_reason")
    banned = dict(project.bans.values_list("worker__external_id", "reason"))
    return review_bans(banned, ((name, value, explain(*why)) for name, value, *why in rows))  # type: ignore[misc]


def _tiles(reviewed: list[ReviewedBan]) -> list[dict[str, object]]:
    return [
        {"finding": finding, "term": FINDING_TERMS[finding], "tone": TONES[finding], "count": count}
        for finding, count in count_findings(reviewed).items()
    ]
