"""A project's questions with their labels, and the page where a gold key is set or corrected."""

from collections.abc import Callable

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, F, FilteredRelation, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from workers.formats.errors import InputError
from workers.platforms import roles
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects import gold
from workers.projects.admin import pages
from workers.projects.models import Answer, Project, Question
from workers.report.glossary import flag_term
from workers.screening import runs
from workers.screening.models import Estimate
from workers.stats.policy import CLEARED

PAGE_SIZE = 50
LABELS_SHOWN = 100

buttons: list[Callable[[HttpRequest, Project, Question | None], str]] = []
"""Each returns rendered HTML for the heading of a question's page or, with None, of the list."""

_FILTERS = {
    "all": ("All questions", Q()),
    "gold": ("Gold", Q(gold__isnull=False)),
    "other": ("Not gold", Q(gold__isnull=True)),
    "flagged": ("With a flag", Q(estimate__flags__gt="")),
    "tied": ("Tied", Q(estimate__tie=True)),
}
_ORDERS = {
    "id": ("In the order added", F("pk").asc()),
    "hard": ("Hardest first", F("estimate__difficulty").desc(nulls_last=True)),
    "easy": ("Easiest first", F("estimate__difficulty").asc(nulls_last=True)),
    "unsure": ("Least sure first", F("estimate__confidence").asc(nulls_last=True)),
}


class FilterForm(forms.Form):
    q = forms.CharField(
        label="Id or text", required=False, widget=forms.SearchInput({"placeholder": "Id or text"})
    )
    show = forms.ChoiceField(required=False, choices=[(name, label) for name, (label, _) in _FILTERS.items()])
    order = forms.ChoiceField(required=False, choices=[(name, label) for name, (label, _) in _ORDERS.items()])

    def apply(self, questions: QuerySet[Question]) -> QuerySet[Question]:
        if not self.is_valid():
            return questions.none()
        if search := self.cleaned_data["q"]:
            questions = questions.filter(Q(external_id__icontains=search) | Q(text__icontains=search))
        order = _ORDERS[self.cleaned_data["order"] or "id"][1]
        return questions.filter(_FILTERS[self.cleaned_data["show"] or "all"][1]).order_by(order, "pk")


@pages.project_page("questions/", "questions", tab="Questions", order=20)
def question_list(request: HttpRequest, project: Project) -> HttpResponse:
    form, run = FilterForm(request.GET), runs.current(project)
    estimate = FilteredRelation("estimates", condition=Q(estimates__run=run.pk if run else 0))
    found = form.apply(project.questions.alias(estimate=estimate))
    page = Paginator(found.values_list("pk", flat=True), PAGE_SIZE).get_page(request.GET.get("page"))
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
    cleared = project.verdicts.filter(value__in=CLEARED).values("worker")
    answers = Answer.objects.of(project).filter(question=question).values_list("label")
    tally = answers.annotate(count=Count("pk"), by_cleared=Count("pk", filter=Q(worker__in=cleared)))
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
