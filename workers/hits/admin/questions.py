"""Typing and editing questions and gold."""

from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from workers.formats.choices import join_choices, split_choices
from workers.formats.errors import InputError
from workers.formats.question_rows import QuestionRow
from workers.hits import editing, progress
from workers.hits.admin.live import preview_url
from workers.hits.openings import PRACTICE_SIZE
from workers.platforms import roles
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects.admin import pages
from workers.projects.admin.projects import LinesField
from workers.projects.models import Project, Question
from workers.projects.models.projects import ID_LENGTH
from workers.screening.admin import questions as question_pages

_TEMPLATE = "crowdqc/hits/admin/question.html"
_MAIN_FIELDS = ("text", "options", "several", "gold", "explanation")


class QuestionForm(forms.Form):
    """Its fields are those of a `QuestionRow`."""

    text = forms.CharField(
        label="Question",
        required=False,
        widget=forms.Textarea({"rows": 3, "autofocus": True}),
        help_text="Markdown is allowed.",
    )
    options = LinesField(help_text="One to a line, in the order to show them.")
    several = forms.BooleanField(label="Workers may choose several options", required=False)
    gold = LinesField(
        label="Right answer, if you know it",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="This makes it gold, hidden in HITs to check workers. List each accepted option on a line "
        "of its own or, where several may be chosen, each option that must be ticked.",
    )
    explanation = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=f"Why that is right. The first {PRACTICE_SIZE} gold questions with an explanation become "
        "the practice, and are no longer hidden in HITs.",
    )
    image_url = forms.CharField(label="Image address", required=False)
    audio_url = forms.CharField(label="Audio address", required=False)
    difficulty_hint = forms.FloatField(
        required=False, help_text="Any number; larger is harder. It helps to give weaker workers easier work."
    )
    group = forms.CharField(required=False, max_length=ID_LENGTH, help_text="A batch or category.")
    id = forms.CharField(
        required=False, max_length=ID_LENGTH, help_text="Leave it empty for the next number."
    )

    def row(self, stored_key: list[str] | None = None) -> QuestionRow:
        """Raises `InputError`. A `stored_key` that was left alone stands, with any sets not shown."""
        data = self.cleaned_data
        if not (data["text"] or data["image_url"] or data["audio_url"]):
            raise InputError("Write the question, or give an image or a recording.")
        key = [join_choices(data["gold"])] if data["several"] and data["gold"] else data["gold"]
        if stored_key and (data["gold"], data["several"]) == (self.initial["gold"], self.initial["several"]):
            key = stored_key
        return replace(QuestionRow(**data), options=tuple(data["options"]), gold=tuple(key))


@question_pages.buttons.append
def _buttons(request: HttpRequest, project: Project, question: Question | None) -> str:
    context = {
        "project": project,
        "question": question,
        "preview": question and question.options and preview_url(project, [question.pk]),
        "may_operate": roles.holds(request, Right.OPERATE, project.platform_id),
    }
    return render_to_string("crowdqc/hits/admin/question_buttons.html", context, request)


@pages.project_page("questions/new/", "add_question", Right.OPERATE)
def add(request: HttpRequest, project: Project) -> HttpResponse:
    form = QuestionForm(request.POST or None, initial=_like_the_last(project))
    if form.is_valid():
        try:
            editing.add(project, row := form.row(), Actor.of(request))
        except InputError as problem:
            form.add_error(None, str(problem))
        else:
            messages.success(request, f"The {'gold ' if row.gold else ''}question is added.")
            return redirect(
                request.get_full_path() if "another" in request.POST else pages.url("live", project)
            )
    return _render(request, project, "Add a question", form, stock=progress.stock(project))


def _like_the_last(project: Project) -> dict[str, Any]:
    """Where questions share their options, as labels do, the operator need not type them again."""
    last = list(project.questions.order_by("-pk").values("options", "multiple")[:2])
    return (
        {"options": last[0]["options"], "several": last[0]["multiple"]}
        if last and last[0] == last[-1]
        else {}
    )


@pages.project_page("questions/<int:question_id>/edit/", "edit_question", Right.OPERATE)
def edit(request: HttpRequest, project: Project, question_id: int) -> HttpResponse:
    question = get_object_or_404(project.questions, pk=question_id)
    key = question.gold.accepted if hasattr(question, "gold") else []
    shown_key = split_choices(key[0], question.options) if key and question.multiple else key
    initial = vars(question) | {"id": question.external_id, "several": question.multiple, "gold": shown_key}
    form = QuestionForm(request.POST or None, initial=initial)
    form.fields["id"].disabled, form.fields["id"].help_text = True, ""
    form.fields["id"].strip = False  # type: ignore[attr-defined]
    if form.is_valid():
        try:
            editing.change(project, form.row(key), Actor.of(request))
        except InputError as problem:
            form.add_error(None, str(problem))
        else:
            messages.success(request, "The question is saved.")
            return redirect(pages.url("question", project, question.pk))
    return _render(
        request, project, "Edit the question", form, question=question, in_use=editing.is_in_use(question)
    )


@pages.project_page("questions/<int:question_id>/delete/", "delete_question", Right.OPERATE)
@require_POST
def delete(request: HttpRequest, project: Project, question_id: int) -> HttpResponse:
    try:
        editing.remove(project, get_object_or_404(project.questions, pk=question_id), Actor.of(request))
        messages.success(request, "The question is deleted.")
    except InputError as problem:
        messages.error(request, str(problem))
    return redirect(pages.url("questions", project))


def _render(
    request: HttpRequest, project: Project, title: str, form: QuestionForm, **context: Any
) -> HttpResponse:
    main = {
        "visible_fields": [form[name] for name in _MAIN_FIELDS],
        "non_field_errors": form.non_field_errors,
    }
    more = {"visible_fields": [field for field in form if field.name not in _MAIN_FIELDS]}
    return pages.render(request, project, _TEMPLATE, title, main=main, more=more, **context)
