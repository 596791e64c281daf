"""Asking for a screening, and seeing how the past ones went."""

from typing import Any

from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from workers.platforms.addresses import absolute
from workers.platforms.api import pages
from workers.platforms.api.fields import Body
from workers.platforms.api.jobs import Job, show_job
from workers.platforms.api.operations import operation
from workers.projects.api.views import ProjectView
from workers.screening import runs
from workers.stats.policy import METHODS


class Nothing(Body):
    pass


class Screening(serializers.Serializer):
    current = serializers.BooleanField(help_text="Whether verdicts and labels now come from it.")
    method = serializers.ChoiceField(METHODS)
    answers = serializers.IntegerField()
    alerts = serializers.ListField(child=serializers.DictField(), help_text="What an operator should know.")
    published_at = serializers.DateTimeField()


class ScreeningQuery(pages.PageQuery):
    current = serializers.BooleanField(required=False)


class ScreeningsView(ProjectView):
    tag = "Screening"

    @operation("start_screening", {202: Job}, body=Nothing)
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """Screen the project now

        Once the job is done, verdicts and labels take in everything that was sent before this call.
        """
        job = runs.request(self.project)
        where = absolute(request, reverse("crowdqc:api_job", args=[job.pk]))
        return Response(show_job(job), 202, headers={"Location": where})

    @operation("list_screenings", {200: pages.page_of(Screening)}, query=ScreeningQuery)
    def get(self, request: Request, query: dict[str, Any]) -> Any:
        """List the finished screenings, with their alerts"""
        rows = pages.filtered(self.project.runs.exclude(published_at=None), query, current="current")
        return pages.table(request, query, rows, Screening, {})
