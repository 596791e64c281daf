"""The base of the endpoints under `projects/{slug}/`."""

from collections.abc import Sequence
from typing import Any

from workers.platforms.api.views import ApiView
from workers.platforms.models import Platform
from workers.projects import names
from workers.projects.models import Project, Worker

MAX_WORKERS = 1000


class ProjectView(ApiView):
    """Its route has `<slug:slug>`, and its methods find that project in `self.project`."""

    project: Project

    def locate(self, arguments: dict[str, Any]) -> None:
        self.project = self.find(Project, slug=arguments.pop("slug"))


def workers_named(platform: Platform, given: Sequence[str]) -> list[Worker]:
    """Each of these workers once, created if this is their first mention."""
    ids = names.worker_ids(platform.pk, given)
    return [Worker(pk=pk, platform=platform, external_id=name) for name, pk in ids.items()]
