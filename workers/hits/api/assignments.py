"""HITs, for a platform that shows them on its own pages."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from workers.hits import assignments, models
from workers.platforms import compiled
from workers.platforms.api import pages
from workers.platforms.api.errors import Refusal
from workers.platforms.api.fields import Body, Id, Rows, Time
from workers.platforms.api.operations import operation
from workers.platforms.api.views import ApiView
from workers.projects.api.answers import Reply
from workers.projects.api.views import ProjectView, workers_named
from workers.screening.api.verdicts import standing


class AskedQuestion(serializers.Serializer):
    """Nothing here tells gold from other questions, unless your own ids do."""

    id = serializers.CharField()
    text = serializers.CharField()
    options = serializers.ListField(child=serializers.CharField())
    multiple = serializers.BooleanField()
    image_url = serializers.CharField()
    audio_url = serializers.CharField()


class Assignment(serializers.Serializer):
    id = serializers.UUIDField()
    project = serializers.CharField()
    worker = serializers.CharField()
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(help_text="Later answers are still kept.")
    submitted_at = serializers.DateTimeField(allow_null=True)
    questions = AskedQuestion(many=True)


def _show(assignment: models.Assignment) -> dict[str, Any]:
    questions = [
        {name: getattr(question, name) for name in AskedQuestion._declared_fields}
        | {"id": question.external_id}
        for question in assignments.questions(assignment)
    ]
    own = {
        "project": assignment.project.slug,
        "worker": assignment.worker.external_id,
        "questions": questions,
    }
    return {
        name: own[name] if name in own else getattr(assignment, name) for name in Assignment._declared_fields
    }


class CompletedWork(serializers.Serializer):
    id = serializers.UUIDField()
    worker = serializers.CharField()
    submitted_at = serializers.DateTimeField()
    late = serializers.BooleanField()
    answers = serializers.IntegerField(help_text="Gold included.")
    skips = serializers.IntegerField(help_text="Questions that the worker could not answer.")
    amount = serializers.FloatField(help_text="The answers, at the price when the HIT was given.")


def _completed(assignment: models.Assignment) -> dict[str, Any]:
    shown = {name: getattr(assignment, name) for name in CompletedWork._declared_fields}
    return shown | {"worker": assignment.worker.external_id}


class Applicant(Body):
    worker = Id()


class CompletedWorkQuery(pages.PageQuery):
    worker = pages.any_of()
    since = Time(required=False)
    before = Time(required=False)


class AssignmentsView(ProjectView):
    tag = "Live work"

    @operation(
        "request_assignment",
        {
            201: Assignment,
            200: Assignment,
            204: "There is no work for this worker now. The `Crowdqc-Reason` header says why.",
            403: "The worker's exclusion is enforced (`worker_excluded`), or the key is read-only.",
        },
        body=Applicant,
    )
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """Get a HIT for a worker

        201 is a new HIT, and 200 the one that they already have open.
        """
        [worker] = workers_named(self.platform, [body["worker"]])
        offer = assignments.request(self.project, worker)
        if offer.outcome == "excluded":
            raise Refusal(403, "This worker is excluded from the project.", "worker_excluded")
        if offer.assignment is None:
            return Response(status=204, headers={"Crowdqc-Reason": offer.why})
        return Response(_show(offer.assignment), 201 if offer.outcome == "new" else 200)

    @operation("list_completed_work", {200: pages.page_of(CompletedWork)}, query=CompletedWorkQuery)
    def get(self, request: Request, query: dict[str, Any]) -> Any:
        """List the submitted HITs, in the order of submission"""
        rows = models.Assignment.objects.filter(project=self.project).select_related("worker")
        rows = pages.filtered(rows, query, since="submitted_at__gte", before="submitted_at__lt")
        if "worker" in query:
            rows = rows.filter(worker__in=self.platform.workers.filter(external_id__in=query["worker"]))
        return pages.page(request, query, rows.defer("replies", "question_ids"), _completed, key="batch_id")


class _OneAssignmentView(ApiView):
    tag = "Live work"

    def locate(self, arguments: dict[str, Any]) -> None:
        if not (found := _assignment(self.platform.pk, arguments.pop("id"))):
            raise Http404("There is no such assignment on this platform.")
        [self.assignment] = found


@compiled.query
def _assignment(platform_id: int, pk: UUID) -> QuerySet[models.Assignment]:
    return models.Assignment.objects.select_related("project", "worker").filter(
        project__platform=platform_id, pk=pk
    )


class AssignmentView(_OneAssignmentView):
    @operation("get_assignment", {200: Assignment})
    def get(self, request: Request) -> Any:
        """Get a HIT again"""
        return _show(self.assignment)


class Submission(Body):
    answers = Rows(child=Reply(), help_text="One for each question. An empty label is “can't answer this”.")


class Receipt(CompletedWork):
    verdict = standing(help_text="The worker's, with these answers counted.")
    enforced = serializers.BooleanField()


class SubmitView(_OneAssignmentView):
    @operation(
        "submit_assignment", {200: Receipt, 409: "It was submitted with other answers."}, body=Submission
    )
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """Submit a HIT's answers

        Sending the same answers again changes nothing.
        """
        try:
            receipt = assignments.submit(
                self.assignment, [assignments.Reply(**row) for row in body["answers"]]
            )
        except assignments.Conflict as problem:
            raise Refusal(409, str(problem)) from None
        verdict = {"verdict": receipt.verdict.value, "enforced": receipt.verdict.enforced}
        return _completed(receipt.assignment) | verdict
