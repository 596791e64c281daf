"""The pages of one project. Higher apps add theirs here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import reverse

from workers.platforms import roles
from workers.platforms.admin import base
from workers.platforms.roles import Right
from workers.projects.models import Project

View = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Page:
    route: str
    name: str
    view: View
    right: Right
    tab: str
    order: int


registry: list[Page] = []

panels: list[Callable[[HttpRequest, Project], str]] = []
"""Each returns rendered HTML for a section of the project's overview, or nothing."""


def project_page(
    route: str, name: str, right: Right = Right.VIEW, *, tab: str = "", order: int = 50
) -> Callable[[View], View]:
    """Register `view(request, project, **captured)`, reversed as `admin:crowdqc_project_<name>`.

    The view is reached only with `right` on the project's platform. With a `tab`, it is one of the
    project's tabs, and stays the current one for every page whose route starts like its own.
    """

    def register(view: View) -> View:
        registry.append(Page(route, name, view, right, tab, order))
        return view

    return register


def url(name: str, project: Project | int, *captured: object) -> str:
    return reverse(f"admin:crowdqc_project_{name}", args=[getattr(project, "pk", project), *captured])


def render(
    request: HttpRequest, project: Project, template: str, title: str, *, tab: str = "", **context: Any
) -> TemplateResponse:
    """A page under the project's heading and tabs. Its template extends `crowdqc/projects/page.html`.

    `tab` names the current tab for a page whose address does not.
    """
    here = url(tab, project) if tab else request.path
    tabs = [
        {"label": page.tab, "url": (address := url(page.name, project)), "here": here.startswith(address)}
        for page in sorted(registry, key=lambda page: page.order)
        if page.tab and roles.holds(request, page.right, project.platform_id)
    ]
    may_operate = roles.holds(request, Right.OPERATE, project.platform_id)
    return base.render(
        request, template, title, project=project, tabs=tabs, may_operate=may_operate, **context
    )
