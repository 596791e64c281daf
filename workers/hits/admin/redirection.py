"""The Redirection tab: who gets easier work, whether it helps them, and whether enough is left."""

from datetime import timedelta
from typing import Any

import numpy as np
from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from workers.formats.errors import InputError, quoted
from workers.formats.report import counted
from workers.hits import accuracy, progress, redirection
from workers.hits.models import Opening, WorkSettings
from workers.platforms import compiled
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects.admin import pages
from workers.projects.models import Project, Worker
from workers.screening.decisions import MAX_REASON_LENGTH
from workers.screening.models import Standing

IDLE_AFTER = timedelta(days=1)
MOST_CHOSEN = 500

_PAGE_SIZE = 25
_DIFFICULTY_SAMPLE = 1000


class RedirectForm(forms.Form):
    ceiling = forms.FloatField(label="Difficulty ceiling", required=False)
    send_to = forms.ModelChoiceField(
        Project.objects.none(), label="Send to an easier project", required=False, empty_label="No, stay here"
    )
    reason = forms.CharField(
        required=False, max_length=MAX_REASON_LENGTH, help_text="For the audit log only."
    )

    def __init__(self, project: Project, data: Any = None, **options: Any) -> None:
        super().__init__(data, auto_id="redirect_%s", **options)
        others = Project.objects.filter(platform=project.platform_id).exclude(pk=project.pk)
        self.fields["send_to"].queryset = others  # type: ignore[attr-defined]
        self.fields["ceiling"].help_text = "Optional. They get no harder question. " + _scale(project)


def _scale(project: Project) -> str:
    work = project.openings.filter(kind=Opening.Kind.WORK).order_by("shuffle")
    if sample := list(work.values_list("difficulty", flat=True)[:_DIFFICULTY_SAMPLE]):
        quarter, half = np.quantile(sample, [0.25, 0.5]).round(1) + 0.0
        return f"A quarter of the questions are at or below {quarter:.1f}, and half at or below {half:.1f}."
    return ""


def _groups(project: Project) -> dict[str, set[int]]:
    """Workers' ids. As conditions on workers, each group would cost a pass over all of them."""
    places, verdicts = project.participations, project.verdicts
    by_hand = _workers(places.filter(redirected=True))
    redirected = _workers(verdicts.filter(value=Standing.REDIRECT)) | by_hand
    eased = verdicts.filter(worker__in=project.assignments.filter(redirected=True).values("worker"))
    quiet = Q(compiled.among("worker", list(redirected))) & ~Q(
        last_submitted_at__gt=timezone.now() - IDLE_AFTER
    )
    groups = {
        "redirected": redirected,
        "idle": _workers(places.filter(Q(turned_away_at__isnull=False) | quiet, sent_to=None)),
        "moved-up": {pk for pk, value in eased.values_list("worker", "value") if value == Standing.RETAIN}
        - by_hand,
    }
    shut_out = _workers(verdicts.filter(value=Standing.EXCLUDE, enforced=True))
    return {name: ids - shut_out for name, ids in groups.items()}


def _workers(rows: QuerySet[Any]) -> set[int]:
    return set(rows.values_list("worker", flat=True))


@pages.project_page("redirection/", "redirection", tab="Redirection", order=40)
def redirection_page(request: HttpRequest, project: Project) -> HttpResponse:
    groups = _groups(project)
    show = request.GET["show"] if request.GET.get("show") in groups else "redirected"
    page = Paginator(sorted(groups[show]), _PAGE_SIZE).get_page(request.GET.get("page"))
    ids = list(page)
    workers = Worker.objects.filter(pk__in=ids).order_by("pk")
    verdicts = {each.worker_id: each for each in project.verdicts.filter(worker__in=ids)}
    places = {
        each.worker_id: each
        for each in project.participations.filter(worker__in=ids).select_related("sent_to")
    }
    scores = accuracy.before_and_after(project, ids)
    settings = WorkSettings.of(project)
    easy = progress.easy_work(project, settings)
    return pages.render(
        request,
        project,
        "crowdqc/hits/admin/redirection.html",
        "Redirection",
        show=show,
        counts=list(map(len, groups.values())),
        page=page,
        rows=[(each, verdicts.get(each.pk), places.get(each.pk), scores[each.pk]) for each in workers],
        together=scores[None],
        settings=settings,
        easy=easy,
        shortages=list(progress.shortages(project, settings, easy)),
        form=RedirectForm(project),
    )


@pages.project_page("redirection/change/", "redirect", Right.OPERATE)
@require_POST
def change(request: HttpRequest, project: Project) -> HttpResponse:
    form, actor = RedirectForm(project, request.POST), Actor.of(request)
    try:
        workers = _chosen(request, project)
        if not form.is_valid():
            raise InputError(" ".join(f"{form[name].label}: {each[0]}" for name, each in form.errors.items()))
        if "restore" in request.POST:
            count = redirection.restore(project, workers, actor, form.cleaned_data["reason"])
            done = (
                f"Lifted {counted(count, 'redirection')} set by an operator. The verdict alone decides now."
            )
        else:
            count = redirection.redirect(project, workers, actor, **form.cleaned_data)
            done = f"Redirected {counted(count, 'worker')}, from their next HIT on."
    except InputError as problem:
        messages.error(request, f"Nothing was changed. {problem}")
        return redirect(pages.url("redirection", project))
    messages.success(request, done)
    if "single" in request.POST:
        return redirect(pages.url("live_worker", project, workers[0].pk))
    return redirect(pages.url("redirection", project))


def _chosen(request: HttpRequest, project: Project) -> list[Worker]:
    """Those ticked, and those typed one to a line."""
    typed = map(str.strip, request.POST.get("typed", "").splitlines())
    names = {name.replace("\0", "") for name in (*request.POST.getlist("worker"), *typed)} - {""}
    if not 0 < len(names) <= MOST_CHOSEN:
        raise InputError(f"Tick or type from 1 to {MOST_CHOSEN} workers.")
    workers = list(Worker.objects.filter(platform=project.platform_id, external_id__in=names))
    if unknown := names - {worker.external_id for worker in workers}:
        raise InputError(f"No worker has the id {quoted(sorted(unknown))}.")
    return workers
