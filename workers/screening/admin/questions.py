"""A project's questions with their labels, and the page where a gold key is set or corrected."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from workers.formats.errors import InputError
from workers.platforms import compiled, roles
from workers.platforms.admin.paging import page_of
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects import gold
from workers.projects.admin import pages
from workers.projects.models import Project, Question
from workers.report.glossary import flag_term
from workers.screening import runs
from workers.screening.models import Estimate
from workers.stats.policy import CLEARED

PAGE_SIZE = 50
LABELS_SHOWN = 100
MOST_MATCHES_SORTED = 10_000

buttons: list[Callable[[HttpRequest, Project, Question | None], str]] = []
"""Each returns rendered HTML for the heading of a question's page or, with None, of the list."""

_FILTERS = {
    "all": ("All questions", Q()),
    "gold": ("Gold", Q()),
    "other": ("Not gold", Q()),
    "flagged": ("With a flag", ~Q(flags="")),
    "tied": ("Tied", Q(tie=True)),
}
_ORDERS = {
    "id": ("In the order added", None),
    "hard": ("Hardest first", F("difficulty").desc(nulls_last=True)),
    "easy": ("Easiest first", F("difficulty").asc(nulls_last=True)),
    "unsure": ("Least sure first", F("confidence").asc(nulls_last=True)),
}
"""These conditions and orders are on `Estimate`."""


class FilterForm(forms.Form):
    q = forms.CharField(
        label="Id or text", required=False, widget=forms.SearchInput({"placeholder": "Id or text"})
    )
    show = forms.ChoiceField(required=False, choices=[(name, label) for name, (label, _) in _FILTERS.items()])
    order = forms.ChoiceField(required=False, choices=[(name, label) for name, (label, _) in _ORDERS.items()])

    sorted_only = 0
    """How many of the matches are listed, where there were too many to sort."""

    def question_ids(self, project: Project) -> QuerySet[Any, int]:
        """Going by estimates leaves out the questions that the screening has yet to reach."""
        questions = Question.objects.of(project)
        if not self.is_valid():
            return questions.none().order_by("pk").values_list("pk", flat=True)
        search, show, order = (self.cleaned_data[name] for name in ("q", "show", "order"))
        condition, ordering = _FILTERS[show or "all"][1], _ORDERS[order or "id"][1]
        if search:
            questions = questions.filter(Q(external_id__icontains=search) | Q(text__icontains=search))
        found = questions.filter(_of_kind(project, show, "pk")).order_by("pk").values_list("pk", flat=True)
        if not (condition or ordering):
            return found
        estimates = Estimate.objects.of(project).filter(condition)
        if not search:
            estimates = estimates.filter(_of_kind(project, show, "question"))
        elif condition:
            estimates = estimates.filter(Exists(questions.filter(pk=OuterRef("question"))))
        else:
            ids = list(found[: MOST_MATCHES_SORTED + 1])
            self.sorted_only = MOST_MATCHES_SORTED if len(ids) > MOST_MATCHES_SORTED else 0
            estimates = estimates.filter(compiled.among("question", ids[:MOST_MATCHES_SORTED]))
        return estimates.order_by(*filter(None, [ordering]), "question_id").values_list(
            "question_id", flat=True
        )


def _of_kind(project: Project, show: str, key: str) -> Q:
    gold = Q((f"{key}__in", project.gold.values("pk")))
    return {"gold": gold, "other": ~gold}.get(show, Q())


@pages.project_page("questions/", "questions", tab="Questions", order=20)
def question_list(request: HttpRequest, project: Project) -> HttpResponse:
    form = FilterForm(request.GET)
    page = page_of(request, form.question_ids(project), PAGE_SIZE)
    questions = Question.objects.select_related("gold").in_bulk(list(page))
    estimates = {
        each.question_id: each for each in Estimate.objects.of(project).filter(question__in=questions)
    }
    return pages.render(
        request,
        project,
        "crowdqc/screening/questions.html",
        "Questions",
        form=form,
        page=page,
        rows=[(questions[pk], estimates.get(pk)) for pk in page if pk in questions],
        job=runs.job_to_show(project),
        buttons=[button(request, project, None) for button in buttons],
    )


@pages.project_page("questions/<int:question_id>/", "question")
def question_page(request: HttpRequest, project: Project, question_id: int) -> HttpResponse:
    question = get_object_or_404(project.questions.select_related("gold"), pk=question_id)
    if request.method == "POST":
        roles.require(request, Right.OPERATE, project.platform_id)
        _save_key(request, project, question)
        return redirect(request.path)

    accepted = question.gold.accepted if hasattr(question, "gold") else []
    cleared = project.verdicts.filter(value__in=CLEARED, worker__in=question.answers.values("worker"))
    answers = question.answers.filter(batch__hidden=False).values_list("label")
    tally = answers.annotate(
        count=Count("pk"), by_cleared=Count("pk", filter=Q(worker__in=cleared.values("worker")))
    )
    votes = {label: (count, by_cleared) for label, count, by_cleared in tally.order_by("-count", "label")}
    labels = [*([] if question.multiple else question.options), *list(votes)[:LABELS_SHOWN], *accepted]
    total = sum(count for count, _ in votes.values())
    estimate = Estimate.objects.of(project).filter(question=question).first()
    return pages.render(
        request,
        project,
        "crowdqc/screening/question.html",
        question.external_id,
        question=question,
        accepted=accepted,
        estimate=estimate,
        flags=[flag_term(flag) for flag in estimate.flags.split()] if estimate else [],
        total=total,
        rows=[(label, *votes.get(label, (0, 0))) for label in dict.fromkeys(labels)],
        job=runs.job_to_show(project),
        buttons=[button(request, project, question) for button in buttons],
    )


def _save_key(request: HttpRequest, project: Project, question: Question) -> None:
    accepted = {*request.POST.getlist("accepted"), request.POST.get("other", "").strip()} - {""}
    try:
        changed = gold.set_keys(
            project, {question.external_id: accepted}, Actor.of(request), request.POST.get("reason", "")
        )
    except InputError as problem:
        messages.error(request, f"Nothing was changed. {problem}")
        return
    if changed:
        done = "The key is saved" if accepted else "It is no longer gold"
        messages.success(request, f"{done}, and everyone is being scored again.")
    else:
        messages.info(request, "The key is as it was.")
