"""Handing over a worker's data, and erasing it."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from workers.platforms.api.fields import Body, Id
from workers.platforms.api.operations import operation
from workers.platforms.api.views import ApiView
from workers.projects import personal_data
from workers.projects.models import Worker


class ExportRequest(Body):
    example = {"worker": "ann"}

    worker = Id()


class WorkerData(serializers.Serializer):
    """Each further field lists one kind of record, such as `answer`, `verdict` or `appeal`."""

    worker = serializers.CharField()
    platform = serializers.CharField()


class ExportsView(ApiView):
    tag = "Personal data"

    @operation("export_worker", {200: WorkerData}, body=ExportRequest)
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """Export everything that is stored on a worker

        It covers every project, and holds no gold keys. The export is noted in the audit log.
        """
        return personal_data.export(self.find(Worker, external_id=body["worker"]), self.actor)


class WorkerView(ApiView):
    tag = "Personal data"

    @operation("erase_worker", {204: "The worker is erased."})
    def delete(self, request: Request, worker: str) -> Any:
        """Erase a worker for good

        Their answers, HITs, verdicts, appeals and links go, and their projects are screened again.
        Any exclusion goes too: the same id would come back as a newcomer. A repeat is a 404.
        """
        personal_data.erase(self.find(Worker, external_id=worker), self.actor)
