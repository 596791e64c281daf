"""One posting with all its evidence, and a moderator's decisions on it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from tasks_moderation import claims, crowd_review, decisions, reports, scoring
from tasks_moderation.admin.highlights import Highlighter
from tasks_moderation.admin.pages import desk_page, render
from tasks_moderation.models import Desk, ExpertLabel, Label, Posting, Report
from tasks_moderation.rulebook import Rulebook
from workers.platforms import roles
from workers.platforms.audit import Actor
from workers.platforms.roles import Right

SKIPS_REMEMBERED = 500
EARLIER_POSTINGS_SHOWN = 5
REPORTS_SHOWN = VERSIONS_SHOWN = 10

Status = Posting.Status


class DecisionForm(forms.Form):
    choice = forms.RegexField(r"^(approve|reject:[-\w]*)$")
    note = forms.CharField(required=False, max_length=reports.REASON_LENGTH)
    seen = forms.IntegerField()


def _skipped(request: HttpRequest, desk: Desk) -> list[int]:
    return request.session.get(f"crowdqc_skipped_{desk.pk}", [])


def _remember_skipped(request: HttpRequest, desk: Desk, pks: list[int]) -> None:
    request.session[f"crowdqc_skipped_{desk.pk}"] = pks[-SKIPS_REMEMBERED:]


def _last_decision(request: HttpRequest, desk: Desk) -> ExpertLabel | None:
    """The moderator's newest decision that can still be undone, if it is one of their last few."""
    recent = ExpertLabel.objects.filter(user=request.user.pk, undone=False).select_related("posting")
    for made in recent.order_by("-pk")[:5]:
        posting = made.posting
        if (
            posting.desk_id == desk.pk
            and posting.status != Status.REPLACED
            and decisions.standing(posting) == made
        ):
            return made
    return None


@desk_page("review/", "review", Right.MODERATE)
def review(request: HttpRequest, desk: Desk) -> HttpResponse:
    if request.method == "POST":
        _remember_skipped(request, desk, [])
        return redirect(desk.url("review"))
    skipped = _skipped(request, desk)
    if pk := claims.claim_next(desk, request.user.pk, skipped):
        return _show(request, desk, pk)
    still_skipped = desk.postings.queue().filter(pk__in=skipped).count()
    last = _last_decision(request, desk)
    return render(request, desk, "done", "Queue", "queue", skipped=still_skipped, last=last)


@desk_page("postings/<int:pk>/", "posting")
def posting_page(request: HttpRequest, desk: Desk, pk: int) -> HttpResponse:
    if roles.holds(request, Right.MODERATE, desk.pk):
        claims.claim(desk, pk, request.user.pk)
    return _show(request, desk, pk)


def _show(request: HttpRequest, desk: Desk, pk: int) -> HttpResponse:
    posting = get_object_or_404(desk.postings.select_related("requester", "project", "claimed_by"), pk=pk)
    rulebook = Rulebook(desk.rules.all())
    highlighter = Highlighter(rulebook, posting)
    text = {
        "title": highlighter.html(posting.title),
        "instructions": highlighter.html(posting.instructions),
        "links": [highlighter.html(link) for link in posting.links],
        "questions": [highlighter.html(each) for each in posting.questions + posting.project_questions],
    }
    versions = desk.postings.filter(external_id=posting.external_id)
    labels = list(posting.labels.order_by("-pk"))
    strongest = max((weight for _, _, weight in posting.drivers), default=0)
    return render(
        request,
        desk,
        "posting",
        str(posting),
        "postings" if posting.rank is None else "queue",
        posting=posting,
        text=text,
        features=[
            (name.replace("_", " "), value) for name, value in sorted(posting.features.items()) if value
        ],
        triggers=scoring.triggers(posting),
        drivers=[(kind, words, weight / strongest) for kind, words, weight in posting.drivers if weight > 0],
        rules=[(rule, rule in highlighter.suspected) for rule in rulebook.rules],
        taken=posting.is_claimed and posting.claimed_by_id != request.user.pk,
        labels=labels,
        standing=next((made for made in labels if not made.undone), None),
        reports=Report.objects.filter(posting__in=versions)
        .select_related("worker")
        .order_by("-pk")[:REPORTS_SHOWN],
        versions=versions.exclude(pk=pk).order_by("-version")[:VERSIONS_SHOWN],
        history=_history(posting),
        last=_last_decision(request, desk),
    )


def _history(posting: Posting) -> dict[str, Any]:
    """The requester's other postings, with the earlier versions of this one left out."""
    if posting.requester is None:
        return {}
    others = posting.requester.postings.current().exclude(pk=posting.pk)
    counts = dict(others.values_list("status").annotate(Count("pk")))
    newest = list(others.order_by("-pk").values_list("pk", flat=True)[:EARLIER_POSTINGS_SHOWN])
    return {"counts": counts, "newest": Posting.objects.filter(pk__in=newest).order_by("-pk")}


@desk_page("postings/<int:pk>/decide/", "decide", Right.MODERATE)
@require_POST
def decide(request: HttpRequest, desk: Desk, pk: int) -> HttpResponse:
    posting = get_object_or_404(desk.postings, pk=pk)
    form = DecisionForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest(
            "Choose to approve or to reject, with a note of 2,000 characters at most."
        )
    verb, _, rule = form.cleaned_data["choice"].partition(":")
    label = Label.PROPER if verb == "approve" else Label.IMPROPER
    note, seen = form.cleaned_data["note"], form.cleaned_data["seen"]
    try:
        decisions.decide(posting, label, Actor.of(request), rule, note, seen=seen)
    except decisions.Conflict as conflict:
        messages.warning(request, f"Your decision was not stored. {conflict}")
    return redirect(desk.url("review") if "in_queue" in request.POST else posting)


@desk_page("postings/<int:pk>/skip/", "skip", Right.MODERATE)
@require_POST
def skip(request: HttpRequest, desk: Desk, pk: int) -> HttpResponse:
    posting = get_object_or_404(desk.postings, pk=pk)
    if "crowd" in request.POST and crowd_review.send(desk, [pk], Actor.of(request)):
        messages.info(request, f"Sent “{posting}” to the crowd. It stays in the queue.")
    _remember_skipped(request, desk, [*_skipped(request, desk), pk])
    return redirect(desk.url("review"))


@desk_page("decisions/<int:pk>/undo/", "undo", Right.MODERATE)
@require_POST
def undo(request: HttpRequest, desk: Desk, pk: int) -> HttpResponse:
    made = get_object_or_404(ExpertLabel, pk=pk, posting__desk=desk)
    try:
        decisions.undo(made, Actor.of(request))
    except decisions.Conflict as conflict:
        messages.warning(request, str(conflict))
    return redirect(made.posting)
