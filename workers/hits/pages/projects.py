"""A worker's projects, with their standing, record of work and appeals in each."""

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import HttpResponse, HttpResponseBase

from workers.formats.errors import InputError
from workers.hits import assignments, completed, drafts, entry, links, markup, profiles
from workers.hits.models import Assignment, Opening, Participation, WorkSettings
from workers.hits.pages import standing
from workers.hits.pages.visits import Visit, see_other, worker_page
from workers.platforms.admin.responses import csv_download
from workers.projects.models import Project
from workers.screening import appeals
from workers.screening.models import Verdict

_HITS_A_PAGE = 50


@worker_page
def home(visit: Visit) -> HttpResponse:
    verdicts = {each.project_id: each for each in visit.worker.verdicts.all()}
    places = {each.project_id: each for each in visit.worker.participations.all()}
    has_work = Exists(Opening.objects.filter(project=OuterRef("pk"), kind=Opening.Kind.WORK))
    listed = [
        (
            project,
            standing.describe(verdicts.get(project.pk, Verdict()), places.get(project.pk, Participation())),
        )
        for project in links.projects_of(visit.link).annotate(has_work=has_work)
        if project.has_work or project.pk in verdicts or project.pk in places
    ]
    return visit.show("home", worker=visit.worker, projects=listed)


@worker_page
def project_page(visit: Visit, project: Project) -> HttpResponse:
    return overview(visit, project)


def overview(visit: Visit, project: Project, sent: Assignment | None = None) -> HttpResponse:
    """The project's page, which thanks the worker for the HIT that they have just `sent`."""
    settings = WorkSettings.of(project)
    verdict, place = profiles.verdict_of(project, visit.worker), profiles.place_of(project, visit.worker)
    totals = completed.totals(completed.hits(project).filter(worker=visit.worker))
    stopped = bool(verdict.enforced or project.paused or place.sent_to_id or place.turned_away_at)
    return visit.show(
        "project",
        project=project,
        settings=settings,
        instructions=markup.to_html(project.instructions),
        standing=standing.describe(verdict, place),
        excluded=verdict.enforced,
        sent_to=place.sent_to,
        totals=totals,
        sent=sent,
        unfinished=drafts.unfinished(project, visit.worker),
        complete=entry.is_complete(settings, place, totals.hits, stopped),
        no_work=visit.request.GET.get("no-work"),
        has_practice=project.openings.filter(kind=Opening.Kind.PRACTICE).exists(),
        appeal=project.appeals.filter(worker=visit.worker).last(),
    )


def has_done_their_share(visit: Visit, project: Project) -> bool:
    """Whether this is a panel participant with no HIT left to do."""
    place = profiles.place_of(project, visit.worker)
    done = completed.hits(project).filter(worker=visit.worker)
    return bool(place.participant) and entry.is_complete(WorkSettings.of(project), place, done.count(), False)


@worker_page
def start(visit: Visit, project: Project) -> HttpResponse:
    if visit.request.method != "POST" or has_done_their_share(visit, project):
        return visit.go("project", project.slug)
    if begun := drafts.unfinished(project, visit.worker):
        return visit.go("hit", begun.pk)
    offer = assignments.request(project, visit.worker)
    if offer.assignment:
        return visit.go("question", offer.assignment.pk, 1)
    return visit.go("project", project.slug, query=f"?no-work={offer.why}")


def after_sending(visit: Visit, assignment: Assignment) -> HttpResponse:
    """Back to the panel if it wants participants sent there, and there is no code to read first."""
    settings = WorkSettings.of(assignment.project)
    if (
        settings.completion_url
        and not settings.completion_code
        and has_done_their_share(visit, assignment.project)
    ):
        return see_other(settings.completion_url)
    return visit.go("hit", assignment.pk)


@worker_page
def record(visit: Visit, project: Project) -> HttpResponseBase:
    """Says nothing of gold, not even how much of it there was."""
    hits = completed.hits(project).filter(worker=visit.worker).order_by("-submitted_at")
    currency = WorkSettings.of(project).currency
    if "download" in visit.request.GET:
        rows = (
            (str(hit.pk), hit.submitted_at, hit.answers, hit.skips, hit.amount, currency)
            for hit in hits.iterator()
        )
        header = ["hit", "submitted_at", "answers", "skipped", "amount", "currency"]
        return csv_download(f"{project.slug}-my-work.csv", header, rows)
    page = Paginator(hits, _HITS_A_PAGE).get_page(visit.request.GET.get("page"))
    return visit.show("record", project=project, page=page, totals=completed.totals(hits), currency=currency)


@worker_page
def appeal(visit: Visit, project: Project) -> HttpResponse:
    words = standing.describe(
        profiles.verdict_of(project, visit.worker), profiles.place_of(project, visit.worker)
    )
    message, error = visit.request.POST.get("message", ""), ""
    if not words.may_appeal:
        return visit.go("project", project.slug)
    if visit.request.method == "POST":
        try:
            appeals.file(project, visit.worker, message)
            return visit.go("project", project.slug)
        except InputError as problem:
            error = str(problem)
    return visit.show(
        "appeal",
        project=project,
        message=message,
        error=error,
        longest=str(appeals.LONGEST_MESSAGE),
        days=appeals.days_to_answer(),
    )
