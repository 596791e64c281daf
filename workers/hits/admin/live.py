"""A project's live work: first steps, progress and cost, pausing, the preview and the downloads."""

from datetime import date
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import F, OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce, NullIf
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.http import require_POST

from workers.hits import choosing, completed, progress, reviews
from workers.hits.models import Participation, WorkerLink, WorkSettings
from workers.hits.pages import questions as question_pages
from workers.hits.pages import visits
from workers.platforms import roles
from workers.platforms.admin.paging import page_of
from workers.platforms.admin.responses import csv_download
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects import projects
from workers.projects.admin import pages
from workers.projects.models import Project
from workers.stats.policy import CLEARED
from workers.stats.routing.profile import Profile

_WORKERS_A_PAGE = 15


def _day(label: str) -> forms.DateField:
    years = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 1, 1))]
    return forms.DateField(
        label=label, required=False, validators=years, widget=forms.DateInput({"type": "date"})
    )


class PeriodForm(forms.Form):
    first = _day("From")
    last = _day("To, inclusive")
    period = forms.ChoiceField(
        label="One row for each",
        required=False,
        choices=[("", "worker"), *((each, f"worker and {each}") for each in ("day", "week", "month"))],
    )

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first"), self.cleaned_data.get("last")
        if first and last and first > last:
            raise forms.ValidationError("The period ends before it starts.")


def _steps(project: Project, stock: progress.Stock) -> dict[str, Any]:
    has_link = WorkerLink.objects.filter(worker__participations__project=project).exists()
    return {"stock": stock, "has_link": has_link, "started": project.assignments.exists()}


@pages.panels.append
def _overview_panel(request: HttpRequest, project: Project) -> str:
    """Nothing for a project that only screens answers collected elsewhere."""
    stock = progress.stock(project)
    if not (stock.work or stock.gold) and project.batches.exists():
        return ""
    may_operate = roles.holds(request, Right.OPERATE, project.platform_id)
    context = _steps(project, stock) | {"project": project, "may_operate": may_operate}
    return render_to_string("crowdqc/hits/admin/overview_panel.html", context, request)


def _progress(project: Project, settings: WorkSettings) -> dict[str, Any]:
    stock, done = progress.stock(project), completed.totals(completed.hits(project))
    return _steps(project, stock) | {
        "done": done,
        "under_way": progress.under_way(project),
        "to_finish": progress.cost_to_finish(settings, stock, done),
        "shortages": list(progress.shortages(project, settings, progress.easy_work(project, settings))),
        "reviews": reviews.waiting().filter(project=project).count(),
    }


@pages.project_page("live/", "live", tab="Live work", order=30)
def live(request: HttpRequest, project: Project) -> HttpResponse:
    settings = WorkSettings.of(project)
    places = project.participations.all()
    if search := request.GET.get("q", "").replace("\0", "").strip():
        places = places.filter(worker__external_id__icontains=search)
    latest = places.order_by(F("last_submitted_at").desc(nulls_last=True), "-pk")
    page = page_of(request, latest.values_list("pk", flat=True), _WORKERS_A_PAGE)
    # Ids are sorted alone, which keeps whole rows out of the sort.
    found = Participation.objects.select_related("worker").in_bulk(list(page))
    page.object_list = [found[pk] for pk in page if pk in found]
    verdicts = {
        each.worker_id: each for each in project.verdicts.filter(worker__in=[p.worker_id for p in page])
    }
    return pages.render(
        request,
        project,
        "crowdqc/hits/admin/live.html",
        "Live work",
        **({} if search else _progress(project, settings)),
        settings=settings,
        page=page,
        rows=[(place, verdicts.get(place.worker_id)) for place in page],
        search=search,
        form=PeriodForm(),
    )


@pages.project_page("live/pause/", "pause", Right.OPERATE)
@require_POST
def pause(request: HttpRequest, project: Project) -> HttpResponse:
    projects.update(project, Actor.of(request), paused="resume" not in request.POST)
    done = "Paused. HITs that are under way can still be finished." if project.paused else "Work has resumed."
    messages.success(request, done)
    return redirect(pages.url("live", project))


@pages.project_page("live/preview/", "preview")
def preview(request: HttpRequest, project: Project) -> HttpResponse:
    """A newcomer's HIT on the workers' own page. The address holds the questions, so nothing is leased."""
    ids = [each for each in request.GET.get("hit", "").split("-") if each.isdecimal() and len(each) < 19]
    if not ids:
        chosen, _ = choosing.choose(project, None, WorkSettings.of(project).policy, Profile(), timezone.now())
        if chosen := chosen or list(project.openings.values_list("pk", flat=True)[:5]):
            return redirect(preview_url(project, chosen))
        messages.info(request, "Add a question first. Then you can see it as a worker will.")
        return redirect(pages.url("live", project))
    page = Paginator(ids, 1).get_page(request.GET.get("page"))
    if request.method == "POST":
        if page.has_next():
            return redirect(preview_url(project, ids, page.number + 1))
        messages.success(request, "That was the end of the preview. Nothing was stored.")
        return redirect(pages.url("live", project))
    question = get_object_or_404(project.questions, pk=page[0])
    settings = WorkSettings.of(project)
    return visits.show(
        request,
        "preview",
        project=project,
        card=question_pages.card(question, None, page.number, len(ids)),
        minutes=settings.lease_minutes,
        paid=bool(settings.price),
        previous=page.has_previous() and preview_url(project, ids, page.number - 1),
        name=question.external_id,
        is_gold=hasattr(question, "gold"),
    )


def preview_url(project: Project, question_ids: list[Any], number: int = 1) -> str:
    return f"{pages.url('preview', project)}?hit={'-'.join(map(str, question_ids))}&page={number}"


@pages.project_page("live/completed.csv", "completed")
def completed_work(request: HttpRequest, project: Project) -> HttpResponseBase:
    form = PeriodForm(request.GET)
    if not form.is_valid():
        messages.error(request, " ".join(str(problem) for each in form.errors.values() for problem in each))
        return redirect(pages.url("live", project))
    first, last, period = (form.cleaned_data[name] for name in ("first", "last", "period"))
    currency = WorkSettings.of(project).currency
    rows = completed.by_worker(project, completed.hits(project, first, last), period)
    name = "-".join(map(str, filter(None, [project.slug, "completed", first, last])))
    return csv_download(f"{name}.csv", [*completed.COLUMNS, "currency"], ((*row, currency) for row in rows))


@pages.project_page("live/allow.csv", "allow_list")
def allow_list(request: HttpRequest, project: Project) -> HttpResponseBase:
    return _id_list(project, "allow", Q(value__in=CLEARED))


@pages.project_page("live/block.csv", "block_list")
def block_list(request: HttpRequest, project: Project) -> HttpResponseBase:
    """Without proposed exclusions, which no person has confirmed."""
    return _id_list(project, "block", Q(enforced=True))


def _id_list(project: Project, name: str, condition: Q) -> HttpResponseBase:
    """Participants are listed under the id that their panel knows."""
    participant = Subquery(project.participations.filter(worker=OuterRef("worker")).values("participant"))
    known_as = Coalesce(NullIf(participant, Value("")), "worker__external_id")
    ids = project.verdicts.filter(condition).annotate(known_as=known_as).order_by("known_as")
    return csv_download(f"{project.slug}-{name}-list.csv", ["worker"], ids.values_list("known_as").iterator())
