"""The base of the endpoints under `projects/{slug}/`."""

from typing import Any

from workers.platforms.api.views import ApiView
from workers.projects.models import Project


class ProjectView(ApiView):
    """Its route has `<slug:slug>`, and its methods find that project in `self.project`."""

    project: Project

    def locate(self, arguments: dict[str, Any]) -> None:
        self.project = self.find(Project, slug=arguments.pop("slug"))
