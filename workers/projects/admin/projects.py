from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern

from workers.platforms import home, roles
from workers.platforms.admin import base
from workers.platforms.admin.choices import platform_field
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects import projects
from workers.projects.admin import pages
from workers.projects.models import Project

home.menu.append(home.Link(10, "Projects", "admin:crowdqc_projects_project_changelist"))
home.first_steps.append(home.Link(20, "New project", "admin:crowdqc_projects_project_add", Right.OPERATE))


class NewProjectForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="One kind of work, such as “Word definitions”.")
    instructions = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="What workers read before they start. Markdown is allowed. You can write this later.",
    )


class LinesField(forms.CharField):
    """A list of strings, typed one to a line."""

    widget = forms.Textarea({"rows": 4})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        lines = map(str.strip, super().clean(value).splitlines())
        return list(dict.fromkeys(filter(None, lines)))


class SettingsForm(forms.ModelForm):
    scale = LinesField(
        label="Ordered options",
        required=False,
        help_text="If the options form a scale, such as a rating, list them from lowest to highest, one to a "
        "line. A near miss then counts as a sign of honest work.",
    )

    class Meta:
        model = Project
        fields = ["name", "instructions", "scale", "automatic_enforcement"]


@admin.register(Project)
class ProjectAdmin(base.PlatformScopedAdmin):
    add_right = Right.OPERATE
    list_display = ["name", "platform", "method", "paused", "created_at"]
    list_filter = ["platform", "paused"]
    search_fields = ["name", "slug"]

    def get_urls(self) -> list[URLPattern]:
        def opened(page: pages.Page) -> Callable[..., HttpResponseBase]:
            return lambda request, pk, **rest: page.view(request, self.find(request, pk, page.right), **rest)

        own = [
            self.route(f"<int:pk>/{page.route}", opened(page), f"project_{page.name}")
            for page in pages.registry
        ]
        return own + super().get_urls()

    def change_view(
        self, request: HttpRequest, object_id: str, *args: object, **kwargs: object
    ) -> HttpResponse:
        return redirect(self.find(request, object_id))

    def add_view(self, request: HttpRequest, *args: object, **kwargs: object) -> HttpResponse:
        roles.require(request, Right.OPERATE)
        form = NewProjectForm(request.POST or None)
        form.fields["platform"] = platform_field(request)
        if form.is_valid():
            return redirect(projects.create(actor=Actor.of(request), **form.cleaned_data))
        return base.render(request, "crowdqc/projects/new.html", "New project", form=form)


@pages.project_page("settings/", "settings", Right.OPERATE, tab="Settings", order=90)
def settings_page(request: HttpRequest, project: Project) -> HttpResponse:
    form = SettingsForm(request.POST or None, instance=Project.objects.get(pk=project.pk))
    if form.is_valid():
        projects.update(project, Actor.of(request), **form.cleaned_data)
        messages.success(request, "The settings are saved.")
        return redirect(project)
    frame = "crowdqc/projects/page.html"
    return pages.render(request, project, "crowdqc/admin/settings.html", "Settings", form=form, frame=frame)
