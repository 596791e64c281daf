"""Following a background job."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from workers.platforms import models
from workers.platforms.api.operations import operation
from workers.platforms.api.views import ApiView


class Job(serializers.Serializer):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    status = serializers.ChoiceField(models.Job.Status.values)
    progress = serializers.FloatField(help_text="From 0 to 1.")
    step = serializers.CharField(allow_blank=True, help_text="What it is doing now.")
    result = serializers.DictField()
    error = serializers.CharField(allow_blank=True, help_text="Why it failed.")
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)


def show_job(job: models.Job) -> dict[str, Any]:
    return {name: getattr(job, name) for name in Job._declared_fields}


class JobView(ApiView):
    tag = "Screening"

    @operation("get_job", {200: Job})
    def get(self, request: Request, id: int) -> Any:  # noqa: A002
        """Follow a job"""
        return show_job(self.find(models.Job, pk=id))
