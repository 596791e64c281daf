"""A project's first page."""

from django.http import HttpRequest, HttpResponse

from workers.projects.admin import pages
from workers.projects.models import Project


@pages.project_page("overview/", "overview", tab="Overview", order=0)
def overview(request: HttpRequest, project: Project) -> HttpResponse:
    return pages.render(request, project, "crowdqc/projects/page.html", "Overview")
