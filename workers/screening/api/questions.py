"""Questions with what the screening makes of them."""

from typing import Any

from django.db.models import FilteredRelation, Q, QuerySet, Subquery
from rest_framework import serializers
from rest_framework.request import Request

from workers.formats.choices import split_choices
from workers.platforms.api import pages
from workers.platforms.api.operations import operation
from workers.projects.api.questions import NewQuestionsView
from workers.projects.models import Question
from workers.screening.models import Estimate, Run


class ScreenedQuestion(serializers.Serializer):
    question = serializers.CharField()
    gold = serializers.BooleanField()
    difficulty = serializers.FloatField(allow_null=True, help_text="In logits, on the method's scale.")
    difficulty_se = serializers.FloatField(allow_null=True)
    answers = serializers.IntegerField()
    flags = serializers.CharField(help_text="Space-separated.")
    accepted = serializers.ListField(help_text="The gold, in the form in which it is sent.")
    text = serializers.CharField()
    options = serializers.ListField(child=serializers.CharField())
    multiple = serializers.BooleanField()
    difficulty_hint = serializers.FloatField(allow_null=True)
    group = serializers.CharField()
    image_url = serializers.CharField()
    audio_url = serializers.CharField()
    explanation = serializers.CharField()


class QuestionQuery(pages.PageQuery):
    question = pages.any_of()
    gold = serializers.BooleanField(required=False)
    group = pages.any_of()
    flag = serializers.SlugField(required=False)


_SOURCES = {"question": "external_id", "gold": "gold__accepted", "accepted": "gold__accepted"} | {
    name: f"now__{name}" for name in ("difficulty", "difficulty_se", "answers", "flags")
}


class QuestionsView(NewQuestionsView):
    @operation("list_questions", {200: pages.page_of(ScreenedQuestion)}, query=QuestionQuery)
    def get(self, request: Request, query: dict[str, Any]) -> Any:
        """List the questions, with their difficulties"""
        run = Subquery(Run.objects.filter(project=self.project, current=True).values("pk"))
        rows: QuerySet[Any] = Question.objects.of(self.project).annotate(
            now=FilteredRelation("estimates", condition=Q(estimates__run=run))
        )
        rows = pages.filtered(rows, query, question="external_id__in", group="group__in")
        if "flag" in query:
            flagged = Estimate.objects.of(self.project).filter(flags__contains=query["flag"])
            rows = rows.filter(pk__in=flagged.values("question"))
        if "gold" in query:
            rows = rows.filter(gold__isnull=not query["gold"])
        page = pages.table(request, query, rows, ScreenedQuestion, _SOURCES)
        for row in page["results"]:
            keys = row["accepted"] or []
            row["accepted"] = (
                [split_choices(key, row["options"]) for key in keys] if row["multiple"] else keys
            )
            row.update(gold=bool(keys), answers=row["answers"] or 0, flags=row["flags"] or "")
        return page
