"""Setting up a project's Label Studio link, and seeing how it is doing."""

from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from workers.formats.errors import InputError
from workers.platforms import addresses, home, roles
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects.admin import pages
from workers.projects.label_studio import links, mirroring
from workers.projects.models import LabelStudioLink, Project

CHOOSE_CONTROL = (
    "Its annotations have several controls with choices. They wait until you say which is the answer."
)


@pages.project_page("imports/label-studio/", "label_studio", Right.OPERATE)
def link_page(request: HttpRequest, project: Project) -> HttpResponse:
    actor = Actor.of(request)
    token = links.connect(project, actor) if "connect" in request.POST else ""
    link = LabelStudioLink.objects.filter(project=project).first()
    if link and request.method == "POST" and not token:
        try:
            if "disconnect" in request.POST:
                links.disconnect(project, actor)
            else:
                mirroring.choose_control(link, request.POST.get("control", ""), actor)
        except InputError as error:
            messages.error(request, str(error))
        return redirect(request.path)
    path = reverse("crowdqc:label_studio_webhook", args=[project.pk])
    context: dict[str, Any] = {
        "link": link,
        "token": token,
        "address": addresses.absolute(request, path),
        "annotations": link.annotations.count() if link else 0,
        "trouble": link and _trouble(link),
    }
    return pages.render(request, project, "crowdqc/imports/label_studio.html", "Label Studio", **context)


@home.attention.append
def _troubled_links(request: HttpRequest) -> Iterator[home.Attention]:
    mine = LabelStudioLink.objects.filter(project__platform__in=roles.platform_ids(request, Right.OPERATE))
    for link in mine.filter(Q(control="") | ~Q(problem="")).exclude(token_hash="").select_related("project"):
        if trouble := _trouble(link):
            title = f"{link.project.name}: Label Studio’s annotations are not all counted"
            yield home.Attention(
                "problem", title, trouble, pages.url("label_studio", link.project), "See the link"
            )


def _trouble(link: LabelStudioLink) -> str:
    if link.problem or link.control or not link.sender:
        return link.problem
    return (
        CHOOSE_CONTROL
        if link.controls
        else "No annotation has had choices yet. Spans and free text cannot be scored."
    )
