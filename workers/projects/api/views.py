"""The base of the endpoints under `projects/{slug}/`."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import Http404

from workers.platforms import compiled
from workers.platforms.api.views import ApiView
from workers.platforms.models import Platform
from workers.projects import names
from workers.projects.models import Project, Worker

MAX_WORKERS = 1000


class ProjectView(ApiView):
    """Its route has `<slug:slug>`, and its methods find that project in `self.project`."""

    project: Project

    def locate(self, arguments: dict[str, Any]) -> None:
        if not (found := _project(self.platform.pk, arguments.pop("slug"))):
            raise Http404("There is no such project on this platform.")
        [self.project] = found


@compiled.query
def _project(platform_id: int, slug: str) -> QuerySet[Project]:
    return Project.objects.filter(platform=platform_id, slug=slug).order_by()


def workers_named(platform: Platform, given: Sequence[str]) -> list[Worker]:
    """Each of these workers once, created if this is their first mention."""
    ids = names.worker_ids(platform.pk, given)
    return [Worker(pk=pk, platform=platform, external_id=name) for name, pk in ids.items()]
