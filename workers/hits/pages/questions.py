"""The questions of a HIT and of the practice, one to a page.

A page knows a question by its place in the HIT alone, and never reads whether it is gold.
"""

from contextlib import suppress
from math import ceil
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse, QueryDict
from django.utils import timezone

from workers.formats.choices import join_choices, split_choices
from workers.hits import assignments, drafts, markup, reports
from workers.hits.models import Assignment, Opening, WorkSettings
from workers.hits.pages import projects
from workers.hits.pages.visits import Visit, worker_page
from workers.projects.models import Project, Question

SUBMITTED = Assignment.Status.SUBMITTED


def card(question: Question, label: str | None, number: int, count: int) -> dict[str, Any]:
    """What `question_card.html` shows."""
    chosen = split_choices(label or "", question.options)
    return {
        "text": markup.to_html(question.text),
        "image_url": question.image_url,
        "audio_url": question.audio_url,
        "multiple": question.multiple,
        "options": [(str(index), option, option in chosen) for index, option in enumerate(question.options)],
        "number": number,
        "count": count,
    }


def _chosen(question: Question, form: QueryDict) -> str | None:
    """The label that the form gives, or None if nothing valid is ticked."""
    ticked = set(form.getlist("choice"))
    chosen = [option for index, option in enumerate(question.options) if str(index) in ticked]
    return join_choices(chosen) if len(chosen) == 1 or (chosen and question.multiple) else None


def _assignment(visit: Visit, hit: UUID) -> Assignment:
    try:
        assignment = Assignment.objects.select_related("project").get(pk=hit, worker=visit.worker)
    except Assignment.DoesNotExist:
        raise Http404 from None
    if visit.link.only_project_id not in (None, assignment.project_id):
        visit.project(assignment.project.slug)
    assignment.worker = visit.worker
    return assignment


def _question(assignment: Assignment, number: int) -> Question | None:
    """None for a number past the ends, or a question that has been removed."""
    if not 1 <= number <= len(assignment.question_ids):
        return None
    return Question.objects.filter(pk=assignment.question_ids[number - 1]).first()


def _resume(visit: Visit, assignment: Assignment, *, send: bool) -> HttpResponse:
    """On to the first question without a reply or, if there is none, to sending."""
    questions = assignments.questions(assignment)
    missing = drafts.first_missing(assignment, questions)
    if not missing and (send or not questions):
        with suppress(assignments.Conflict):  # Sent from another tab a moment ago.
            drafts.send(assignment, questions)
        return projects.after_sending(visit, assignment)
    return visit.go(
        "question", assignment.pk, assignment.question_ids.index((missing or questions[-1]).pk) + 1
    )


@worker_page
def hit_page(visit: Visit, hit: UUID) -> HttpResponse:
    assignment = _assignment(visit, hit)
    if assignment.status == SUBMITTED:
        return projects.overview(visit, assignment.project, sent=assignment)
    return _resume(visit, assignment, send=False)


@worker_page
def question_page(visit: Visit, hit: UUID, number: int) -> HttpResponse:
    assignment, request = _assignment(visit, hit), visit.request
    if assignment.status == SUBMITTED:
        return projects.after_sending(visit, assignment)
    question, count = _question(assignment, number), len(assignment.question_ids)
    if question is None:
        return _resume(visit, assignment, send=number > 0)
    if request.method == "POST":
        label = "" if "skip" in request.POST else _chosen(question, request.POST)
        if label is not None:
            drafts.save(assignment, question, label)
            if number < count:
                return visit.go("question", hit, number + 1)
            return _resume(visit, assignment, send=True)
    saved = drafts.label(assignment, question)
    return visit.show(
        "question",
        project=assignment.project,
        card=card(question, saved, number, count),
        unanswered=request.method == "POST",
        skipped=saved == "",
        paid=bool(WorkSettings.of(assignment.project).price),
        reported="reported" in request.GET,
        minutes=ceil((assignment.expires_at - timezone.now()).total_seconds() / 60),
        previous=number > 1 and visit.url("question", hit, number - 1),
        report=reports.form_for(assignment.project) and visit.url("report", hit, number),
    )


@worker_page
def report_page(visit: Visit, hit: UUID, number: int) -> HttpResponse:
    assignment, request = _assignment(visit, hit), visit.request
    form, question = reports.form_for(assignment.project), _question(assignment, number)
    if form is None or question is None:
        raise Http404
    reason = request.POST.get("reason", "")
    comment = request.POST.get("comment", "").replace("\0", "").strip()[: reports.LONGEST_COMMENT]
    if request.method == "POST" and reason in ([value for value, _ in form.reasons] or [""]):
        form.receive(visit.worker, question, reason, comment)
        return visit.go("question", hit, number, query="?reported")
    return visit.show(
        "report",
        project=assignment.project,
        reasons=form.reasons,
        comment=comment,
        unanswered=request.method == "POST",
        longest=str(reports.LONGEST_COMMENT),
        back=visit.url("question", hit, number),
    )


@worker_page
def practice_page(visit: Visit, project: Project, number: int) -> HttpResponse:
    """Stores nothing: the answer comes back in the address."""
    practice = project.questions.filter(opening__kind=Opening.Kind.PRACTICE, opening__project=project)
    questions = list(practice.exclude(gold=None).select_related("gold").order_by("pk"))
    if not 1 <= number <= len(questions):
        return visit.go("project", project.slug)
    question = questions[number - 1]
    label = _chosen(question, visit.request.GET)
    return visit.show(
        "practice",
        project=project,
        card=card(question, label, number, len(questions)),
        answered=label is not None,
        unanswered=label is None and "check" in visit.request.GET,
        right=label in question.gold.accepted,
        accepted=[" + ".join(split_choices(key, question.options)) for key in question.gold.accepted],
        explanation=markup.to_html(question.explanation),
        following=number < len(questions) and visit.url("practice", project.slug, number + 1),
    )
