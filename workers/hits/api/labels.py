"""Each question's label, and whether it still needs votes."""

from typing import Any

from django.db.models import Exists, OuterRef
from rest_framework import serializers
from rest_framework.request import Request

from workers.hits.models import Opening
from workers.platforms.api import pages
from workers.platforms.api.operations import operation
from workers.projects.api.views import ProjectView
from workers.screening.models import Estimate


class VotedLabel(serializers.Serializer):
    question = serializers.CharField()
    label = serializers.CharField(help_text="Empty if no answer counts. Several choices are joined by `|`.")  # type: ignore[assignment]
    confidence = serializers.FloatField(allow_null=True)
    answers = serializers.IntegerField()
    tie = serializers.BooleanField(help_text="The label is then the first of those tied, in sort order.")


class Label(VotedLabel):
    finished = serializers.BooleanField(help_text="A question with options that needs no more votes.")


class LabelQuery(pages.PageQuery):
    question = pages.any_of()
    finished = serializers.BooleanField(required=False)
    tie = serializers.BooleanField(required=False)
    confidence_below = serializers.FloatField(required=False, min_value=0, max_value=1)


class LabelsView(ProjectView):
    tag = "Screening"

    @operation("list_labels", {200: pages.page_of(Label)}, query=LabelQuery)
    def get(self, request: Request, query: dict[str, Any]) -> Any:
        """List the labels"""
        finished = Opening.objects.filter(question=OuterRef("question")).exclude(finished_label="")
        estimates = Estimate.objects.of(self.project).annotate(finished=Exists(finished))
        rows = pages.filtered(
            estimates, query, finished="finished", tie="tie", confidence_below="confidence__lt"
        )
        if "question" in query:
            rows = rows.filter(question__in=self.project.questions.filter(external_id__in=query["question"]))
        return pages.table(request, query, rows, Label, {"question": "question__external_id"}, "question_id")
