"""The queue, all postings, and where experts and the crowd disagree."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Count, F, Q
from django.db.models.functions import Abs
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from tasks_moderation import retraining, scoring
from tasks_moderation.admin.pages import desk_page, render
from tasks_moderation.models import Desk, Posting
from tasks_moderation.models.postings import PostingQuerySet
from workers.platforms.admin.responses import csv_download

PER_PAGE = 50
STATUSES = [status for status in Posting.Status.values if status != Posting.Status.REPLACED]

_DOWNLOADED = ("id", "risk", "decision", "reasons", "status", "label", "requester", "title")


def _page(request: HttpRequest, rows: PostingQuerySet, count: int | None = None) -> Page[Any]:
    """Ids are paged first, from an index, so that only one page of the wide rows is read."""
    pages: Paginator[Any] = Paginator(rows.values_list("pk", flat=True), PER_PAGE)
    if count is not None:
        pages.count = count
    page = pages.get_page(request.GET.get("page"))
    pks = list(page.object_list)
    found = Posting.objects.select_related("requester", "claimed_by").in_bulk(pks)
    page.object_list = [(found[pk], scoring.triggers(found[pk])) for pk in pks]
    return page


@desk_page("queue/", "queue")
def queue(request: HttpRequest, desk: Desk) -> HttpResponse:
    needed = None if desk.live_id else retraining.labels_needed(desk)
    page = _page(request, desk.postings.queue())
    return render(
        request, desk, "queue", "Queue", "queue", page=page, needed=needed, used=desk.postings.exists()
    )


def _chosen(request: HttpRequest, desk: Desk) -> PostingQuerySet:
    """The postings that match the search and the requester in the address."""
    rows = desk.postings.current()
    words, requester = (request.GET.get(name, "").replace("\0", "") for name in ("q", "requester"))
    if requester:
        rows = rows.filter(requester__in=desk.requesters.filter(external_id=requester))
    if words := words.strip():
        named = desk.requesters.filter(external_id=words)
        rows = rows.filter(Q(external_id=words) | Q(requester__in=named) | Q(heading__icontains=words))
    return rows


def _with_status(request: HttpRequest, rows: PostingQuerySet) -> PostingQuerySet:
    return rows.filter(status=request.GET["status"]) if request.GET.get("status") in STATUSES else rows


@desk_page("postings/", "postings")
def postings(request: HttpRequest, desk: Desk) -> HttpResponse:
    rows = _chosen(request, desk)
    counts = rows.aggregate(**{status: Count("pk", filter=Q(status=status)) for status in STATUSES})
    total = sum(counts.values())
    return render(
        request,
        desk,
        "postings",
        "Postings",
        "postings",
        page=_page(
            request,
            _with_status(request, rows).order_by("-pk"),
            counts.get(request.GET.get("status", ""), total),
        ),
        total=total,
        statuses=counts.items(),
    )


@desk_page("postings.csv", "download")
def download(request: HttpRequest, desk: Desk) -> HttpResponseBase:
    found = _with_status(request, _chosen(request, desk)).select_related("requester").order_by("pk")
    rows = (
        (
            *(each.external_id, each.risk, each.decision, "; ".join(scoring.reasons(each))),
            *(each.status, each.label, str(each.requester or ""), each.title),
        )
        for each in found.iterator()
    )
    return csv_download("postings.csv", _DOWNLOADED, rows)


@desk_page("disagreements/", "disagreements")
def disagreements(request: HttpRequest, desk: Desk) -> HttpResponse:
    rows = desk.postings.disagreements().order_by(Abs(F("crowd_risk") - 0.5).desc(), "pk")
    return render(request, desk, "disagreements", "Disagreements", "disagreements", page=_page(request, rows))
