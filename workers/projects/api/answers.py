"""Answers that a platform collected on its own pages."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from workers.platforms import compiled
from workers.platforms.api import pages
from workers.platforms.api.fields import Body, Id, Label, Number, Time
from workers.platforms.api.operations import Many, operation
from workers.projects import answers, models
from workers.projects.api.views import ProjectView

LONGEST_SECONDS = 10**9


class Reply(Body):
    example = {"question": "q1", "label": "dog"}

    question = Id()
    label = Label()  # type: ignore[assignment]
    seconds = Number(
        required=False, allow_null=True, min_value=0, max_value=LONGEST_SECONDS, help_text="Time taken."
    )


class NewAnswer(Reply):
    example = Reply.example | {"worker": "ann"}

    worker = Id()
    submitted_at = Time(required=False, allow_null=True, help_text="Without an offset it is taken as UTC.")


class AnswerCounts(serializers.Serializer):
    """The first four add up to the number sent."""

    created = serializers.IntegerField()
    existing = serializers.IntegerField(
        help_text="Already answered by that worker; the stored answer stands."
    )
    repeated = serializers.IntegerField(help_text="Repeats within the call.")
    empty = serializers.IntegerField(help_text="With no label, and so not answers.")
    conflicting = serializers.IntegerField(help_text="Those of `existing` whose label differs.")


class Answer(serializers.Serializer):
    question = serializers.CharField()
    worker = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    seconds = serializers.FloatField(allow_null=True)
    submitted_at = serializers.DateTimeField(allow_null=True)


class AnswerQuery(pages.PageQuery):
    question = pages.any_of()
    worker = pages.any_of()


class AnswersView(ProjectView):
    tag = "Questions and answers"

    @operation("add_answers", {200: AnswerCounts}, body=Many(NewAnswer))
    def post(self, request: Request, body: list[dict[str, Any]]) -> Any:
        """Add answers

        Questions and workers are created on first mention. Verdicts and labels refresh by themselves.
        """
        columns = {name: [row.get(name) for row in body] for name in NewAnswer._declared_fields}
        try:
            return vars(answers.store(self.project, models.Batch.Kind.API, **columns))  # type: ignore[arg-type]
        except answers.BadLabels as error:
            rows: Any = {row: {"label": [problem]} for row, problem in error.problems.items()}
            raise serializers.ValidationError(rows) from None

    @operation("list_answers", {200: pages.page_of(Answer)}, query=AnswerQuery)
    def get(self, request: Request, query: dict[str, Any]) -> Any:
        """List the answers, worker by worker"""
        rows = models.Answer.objects.of(self.project)
        if "question" in query:
            asked = self.project.questions.filter(external_id__in=query["question"])
            # Looked up first. In one query SQLite walks the whole project, and PostgreSQL can do far worse.
            theirs = models.Answer.objects.filter(question__in=list(asked.values_list("pk", flat=True)))
            rows = rows.filter(compiled.among("pk", list(theirs.values_list("pk", flat=True))))
        if "worker" in query:
            rows = rows.filter(worker__in=self.platform.workers.filter(external_id__in=query["worker"]))
        sources = {"question": "question__external_id", "worker": "worker__external_id"}
        return pages.table(request, query, rows, Answer, sources, within="worker_id")
