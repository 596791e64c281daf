"""Screening's part of the home page."""

from collections.abc import Iterator

from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string

from workers.formats.report import counted
from workers.platforms import home, roles
from workers.projects.admin import pages
from workers.projects.models import Project
from workers.screening import standings
from workers.screening.models import Run, Standing, Verdict

PROJECTS_SHOWN = 12
ALERTS_SHOWN = 6
_NEED_A_RULING = {
    "gold_disagrees": "Check the gold of {project}",
    "suspect_keys": "Suspect gold keys in {project}",
}

_QUEUES = {
    "proposed": (
        "exclusion",
        "{count} to review in {project}",
        "Their votes do not count meanwhile. Nobody is shut out until you confirm it.",
    ),
    "referred": (
        "worker",
        "{count} with a telling pattern in {project}",
        "Shared answers, leaked gold or misread instructions: it takes a person to say which is cheating.",
    ),
    "disputed": (
        "decision",
        "New evidence goes against {count} in {project}",
        "An operator’s decision stands until an operator changes it.",
    ),
}


@home.attention.append
def _decisions(request: HttpRequest) -> Iterator[home.Attention]:
    mine = Verdict.objects.filter(project__in=_projects(request).values("pk"))
    for queue, (noun, title, detail) in _QUEUES.items():
        for pk, name, count in (
            getattr(mine, queue)().values_list("project", "project__name").annotate(Count("pk"))
        ):
            address = f"{pages.url('workers', pk)}?show={queue}"
            yield home.Attention(
                "decision", title.format(count=counted(count, noun), project=name), detail, address, "Review"
            )


@home.attention.append
def _alerts(request: HttpRequest) -> Iterator[home.Attention]:
    active = _projects(request).filter(paused=False)
    current = Run.objects.filter(project__in=active, current=True, answers__gt=0).exclude(alerts=[])
    for pk, name, alerts in current.order_by("-pk").values_list("project", "project__name", "alerts")[
        :ALERTS_SHOWN
    ]:
        alerts.sort(key=lambda alert: alert["code"] not in _NEED_A_RULING)
        if title := _NEED_A_RULING.get(alerts[0]["code"]):
            title, address = title.format(project=name), pages.url("gold", pk)
            yield home.Attention("decision", title, alerts[0]["message"], address, "See the gold")
        else:
            detail = alerts[0]["message"] + (f" (and {len(alerts) - 1} more)" if len(alerts) > 1 else "")
            yield home.Attention("advice", name, detail, pages.url("overview", pk), "Open")


@home.panels.append
def _project_list(request: HttpRequest) -> str:
    projects = list(
        _projects(request).select_related("platform").order_by("paused", "-pk")[: PROJECTS_SHOWN + 1]
    )
    counts = standings.counts([project.pk for project in projects])
    rows = [
        (project, [(value, counts[project.pk][value]) for value in Standing.values]) for project in projects
    ]
    context = {
        "rows": rows[:PROJECTS_SHOWN],
        "more": len(rows) > PROJECTS_SHOWN,
        "several_platforms": len(roles.platform_ids(request)) > 1,
    }
    return render_to_string("crowdqc/screening/project_list.html", context, request)


def _projects(request: HttpRequest) -> QuerySet[Project]:
    return Project.objects.filter(platform__in=roles.platform_ids(request))
