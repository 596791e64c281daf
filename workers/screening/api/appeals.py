"""Appeals, for a platform that takes or answers them on its own pages."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from workers.platforms.api import pages
from workers.platforms.api.errors import Refusal
from workers.platforms.api.fields import Body, Id, String
from workers.platforms.api.operations import operation
from workers.platforms.api.views import ApiView
from workers.projects.api.views import ProjectView
from workers.projects.models import Worker
from workers.screening import appeals, models
from workers.screening.api.verdicts import standing

Status = models.Appeal.Status


class Appeal(serializers.Serializer):
    id = serializers.IntegerField()
    project = serializers.CharField()
    worker = serializers.CharField()
    against = standing()
    message = serializers.CharField()
    status = serializers.ChoiceField(Status.values)
    response = serializers.CharField()
    created_at = serializers.DateTimeField()
    due_at = serializers.DateTimeField()
    decided_at = serializers.DateTimeField(allow_null=True)


def show_appeal(appeal: models.Appeal) -> dict[str, Any]:
    shown = {name: getattr(appeal, name) for name in Appeal._declared_fields}
    return shown | {"project": appeal.project.slug, "worker": appeal.worker.external_id}


class NewAppeal(Body):
    worker = Id()
    message = String(max_length=appeals.LONGEST_MESSAGE)


class NewAppealView(ProjectView):
    tag = "Appeals"

    @operation("file_appeal", {201: Appeal, 409: "Another of theirs is still open."}, body=NewAppeal)
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """File a worker's appeal against an exclusion or a redirection"""
        worker = self.find(Worker, external_id=body["worker"])
        try:
            return show_appeal(appeals.file(self.project, worker, body["message"]))
        except appeals.AlreadyOpen as problem:
            raise Refusal(409, str(problem)) from None


class AppealQuery(pages.PageQuery):
    status = pages.any_of(serializers.ChoiceField(Status.values))
    project = pages.any_of(serializers.SlugField())
    worker = pages.any_of()


class AppealsView(ApiView):
    tag = "Appeals"

    @operation("list_appeals", {200: pages.page_of(Appeal)}, query=AppealQuery)
    def get(self, request: Request, query: dict[str, Any]) -> Any:
        """List the appeals, oldest first"""
        rows = pages.filtered(
            models.Appeal.objects.filter(project__platform=self.platform),
            query,
            status="status__in",
            project="project__slug__in",
            worker="worker__external_id__in",
        )
        return pages.table(
            request, query, rows, Appeal, {"project": "project__slug", "worker": "worker__external_id"}
        )


class _OneAppealView(ApiView):
    tag = "Appeals"

    def locate(self, arguments: dict[str, Any]) -> None:
        self.appeal = self.find(models.Appeal, "project__platform", pk=arguments.pop("id"))


class AppealView(_OneAppealView):
    @operation("get_appeal", {200: Appeal})
    def get(self, request: Request) -> Any:
        """Get an appeal"""
        return show_appeal(self.appeal)


class AppealDecision(Body):
    status = serializers.ChoiceField([Status.UPHELD.value, Status.REJECTED.value])
    response = String(max_length=appeals.LONGEST_RESPONSE, help_text="The worker reads this.")


class AppealDecisionView(_OneAppealView):
    @operation("decide_appeal", {200: Appeal, 409: "It was already decided otherwise."}, body=AppealDecision)
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """Decide an appeal

        Upholding it reinstates an excluded worker, or lifts a redirection.
        """
        upheld = body["status"] == Status.UPHELD
        try:
            return show_appeal(appeals.decide(self.appeal, upheld, self.actor, body["response"]))
        except appeals.AlreadyDecided as problem:
            raise Refusal(409, str(problem)) from None
