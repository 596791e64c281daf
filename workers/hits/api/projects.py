"""Projects. They are served from this app because their settings take in those of live work."""

from decimal import Decimal
from typing import Any

from django.db import models as db
from django.db import transaction
from rest_framework import serializers
from rest_framework.request import Request

from workers.formats.errors import InputError
from workers.hits import work_settings
from workers.hits.models import WorkSettings
from workers.platforms.api import pages
from workers.platforms.api.errors import Refusal
from workers.platforms.api.fields import Body, Flag, Items, Number, Option, Slug, String, Whole
from workers.platforms.api.operations import operation
from workers.platforms.api.views import ApiView
from workers.projects import models, projects
from workers.projects.api.questions import MAX_OPTIONS, MAX_TEXT
from workers.projects.api.views import ProjectView

OWN_FIELDS = (
    *("name", "instructions", "method", "required_accuracy", "exclude_above"),
    *("automatic_enforcement", "paused", "scale"),
)


class _FromModel(serializers.ModelSerializer):
    """Takes each setting's type, limits and help from its column."""

    serializer_field_mapping = {
        db.BooleanField: Flag,
        db.CharField: String,
        db.TextField: String,
        db.FloatField: Number,
        db.IntegerField: Whole,
    }

    def build_standard_field(self, name: str, column: Any) -> Any:
        kind, arguments = super().build_standard_field(name, column)
        arguments["help_text"] = (
            f"{column.verbose_name[:1].upper()}{column.verbose_name[1:]}. {column.help_text}".strip()
        )
        return kind, arguments


class _Own(_FromModel):
    scale = Items(
        child=Option(), max_length=MAX_OPTIONS, help_text="Ordered options, from lowest to highest."
    )

    class Meta:
        model = models.Project
        fields = OWN_FIELDS
        extra_kwargs = {"instructions": {"max_length": MAX_TEXT}}


class _Price(Number):
    def to_internal_value(self, data: Any) -> Any:
        return Decimal(str(super().to_internal_value(data)))


class _Work(_FromModel):
    price_per_answer = _Price(min_value=0, help_text="For the cost figures. crowdqc pays nobody.")

    class Meta:
        model = WorkSettings
        fields = work_settings.FIELDS


def _settings(required: bool) -> dict[str, Any]:
    fields = _Own().get_fields() | _Work().get_fields()
    for field in fields.values():
        field.required = required
    return fields


class ProjectChange(Body):
    example = {"max_overlap": 5}

    def get_fields(self) -> dict[str, Any]:
        return _settings(required=False)


class NewProject(Body):
    example = {"slug": "pets", "name": "Cat or dog?"}

    def get_fields(self) -> dict[str, Any]:
        fields = {"slug": Slug(max_length=100, help_text="Names it in addresses.")} | _settings(
            required=False
        )
        fields["name"].required = True
        return fields


class Project(serializers.Serializer):
    def get_fields(self) -> dict[str, Any]:
        fields = {"slug": serializers.CharField(), "created_at": serializers.DateTimeField()}
        return fields | _settings(required=True)


def _show(project: models.Project) -> dict[str, Any]:
    work = getattr(project, "work_settings", None) or WorkSettings()
    own = {name: getattr(project, name) for name in ("slug", *OWN_FIELDS, "created_at")}
    return own | {name: getattr(work, name) for name in work_settings.FIELDS}


def _take_work_settings(body: dict[str, Any]) -> dict[str, Any]:
    return {name: body.pop(name) for name in work_settings.FIELDS if name in body}


class ProjectsView(ApiView):
    tag = "Projects"

    @operation("create_project", {201: Project, 409: "The slug is taken."}, body=NewProject)
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """Create a project

        It is live at once.
        """
        work = _take_work_settings(body)
        try:
            with transaction.atomic():
                project = projects.create(self.platform, actor=self.actor, **body)
                work_settings.update(project, self.actor, **work)
        except InputError as problem:
            taken = self.platform.projects.filter(slug=body["slug"]).exists()
            raise Refusal(409 if taken else 400, str(problem)) from None
        return _show(project)

    @operation("list_projects", {200: pages.page_of(Project)}, query=pages.PageQuery)
    def get(self, request: Request, query: dict[str, Any]) -> Any:
        """List the projects"""
        return pages.page(request, query, self.platform.projects.select_related("work_settings"), _show)


class OneProjectView(ProjectView):
    tag = "Projects"

    @operation("get_project", {200: Project})
    def get(self, request: Request) -> Any:
        """Get a project"""
        return _show(self.project)

    @operation("update_project", {200: Project}, body=ProjectChange)
    def patch(self, request: Request, body: dict[str, Any]) -> Any:
        """Change a project's settings, or pause it"""
        work = _take_work_settings(body)
        with transaction.atomic():
            projects.update(self.project, self.actor, **body)
            work_settings.update(self.project, self.actor, **work)
        return _show(self.project)
