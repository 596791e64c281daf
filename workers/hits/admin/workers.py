"""One worker's live work: their link, their redirection, their HITs and their appeals."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from workers.hits import completed, links, profiles
from workers.hits.admin.redirection import RedirectForm
from workers.hits.models import WorkerLink, WorkSettings
from workers.platforms import roles
from workers.platforms.admin.responses import csv_download
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects.admin import pages
from workers.projects.models import Project, Worker
from workers.projects.models.projects import ID_LENGTH
from workers.screening.admin import worker as worker_page
from workers.screening.models import Verdict

MOST_INVITED = 500

_HITS_SHOWN = 20


class InviteForm(forms.Form):
    workers = forms.CharField(error_messages={"required": "Give the worker an id, such as their name."})

    def clean_workers(self) -> list[str]:
        names = list(dict.fromkeys(filter(None, map(str.strip, self.cleaned_data["workers"].splitlines()))))
        if len(names) > MOST_INVITED:
            raise forms.ValidationError(f"Make at most {MOST_INVITED} links at a time.")
        if max(map(len, names)) > ID_LENGTH:
            raise forms.ValidationError(f"A worker's id can have at most {ID_LENGTH} characters.")
        return names


@pages.project_page("live/invite/", "invite", Right.OPERATE)
@require_POST
def invite(request: HttpRequest, project: Project) -> Any:
    """One id leads to that worker's page; several, to a file of links."""
    form = InviteForm(request.POST)
    if not form.is_valid():
        messages.error(request, str(form.errors["workers"][0]))
        return redirect(pages.url("live", project))
    made = []
    for name in form.cleaned_data["workers"]:
        with transaction.atomic():
            worker, _ = Worker.objects.get_or_create(platform_id=project.platform_id, external_id=name)
            made.append((name, links.url(links.issue(worker, Actor.of(request), [project]), request)))
    if len(made) > 1:
        return csv_download(f"{project.slug}-worker-links.csv", ["worker", "link"], made)
    messages.success(
        request, f"The link for {worker} is ready. Send it to them, or open it to try it yourself."
    )
    return redirect(pages.url("live_worker", project, worker.pk))


@pages.project_page("live/workers/<int:worker_id>/", "live_worker")
def live_worker(request: HttpRequest, project: Project, worker_id: int) -> HttpResponse:
    worker = get_object_or_404(Worker, pk=worker_id, platform=project.platform_id)
    if request.method == "POST":
        roles.require(request, Right.OPERATE, project.platform_id)
        if "revoke" in request.POST:
            links.revoke(worker, Actor.of(request))
            messages.success(request, "The link no longer works, in any project. You can make a new one.")
        else:
            links.issue(worker, Actor.of(request), [project])
        return redirect(request.path)
    context = _context(request, project, worker)
    return pages.render(
        request,
        project,
        "crowdqc/hits/admin/worker.html",
        str(worker),
        **context,
        verdict=profiles.verdict_of(project, worker),
        hits=project.assignments.filter(worker=worker).order_by("-created_at")[:_HITS_SHOWN],
    )


@worker_page.panels.append
def _panel(request: HttpRequest, verdict: Verdict) -> str:
    project = verdict.project
    may_operate = roles.holds(request, Right.OPERATE, project.platform_id)
    context = _context(request, project, verdict.worker) | {"project": project, "may_operate": may_operate}
    return render_to_string("crowdqc/hits/admin/worker_panel.html", context, request)


def _context(request: HttpRequest, project: Project, worker: Worker) -> dict[str, Any]:
    """A link lets its holder work, so only an operator sees it."""
    place = profiles.place_of(project, worker)
    link = WorkerLink.objects.filter(Q(only_project=None) | Q(only_project=project), worker=worker).last()
    may_see = link and roles.holds(request, Right.OPERATE, project.platform_id)
    return {
        "worker": worker,
        "place": place,
        "link": link,
        "address": links.url(link, request) if link and may_see else "",
        "done": completed.totals(completed.hits(project).filter(worker=worker)),
        "currency": WorkSettings.of(project).currency,
        "appeals": project.appeals.filter(worker=worker).order_by("-pk"),
        "redirect_form": RedirectForm(
            project, initial={"ceiling": place.ceiling, "send_to": place.sent_to_id}
        ),
    }
