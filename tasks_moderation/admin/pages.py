"""The frame of the moderation pages: one platform's desk, under its tabs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, reverse

from tasks_moderation import desks
from tasks_moderation.models import Desk
from workers.platforms import roles
from workers.platforms.admin import base
from workers.platforms.admin.choices import platform_field
from workers.platforms.models import Platform
from workers.platforms.roles import Right

View = Callable[..., HttpResponseBase]

_TABS = ("queue", "postings", "disagreements", "crowd", "model", "rules", "upload", "settings")
_LAST_DESK = "crowdqc_desk"


@dataclass(frozen=True)
class _Page:
    route: str
    view: View
    right: Right


_pages: dict[str, _Page] = {}


def desk_page(route: str, name: str, right: Right = Right.VIEW) -> Callable[[View], View]:
    """Register `view(request, desk, **captured)`, which `desk.url(name)` leads to."""

    def register(view: View) -> View:
        _pages[name] = _Page(route, view, right)
        return view

    return register


@admin.register(Desk)
class DeskAdmin(base.PlatformScopedAdmin):
    def get_urls(self) -> list[URLPattern]:
        first = self.route("", _last_desk, "moderation_desk_changelist")
        return [first] + [
            self.route(f"<int:platform>/{page.route}", partial(_open, page), f"desk_{name}")
            for name, page in _pages.items()
        ]


def _last_desk(request: HttpRequest) -> HttpResponseBase:
    platforms: Any = platform_field(request, Right.VIEW).queryset
    platform = platforms.filter(pk=request.session.get(_LAST_DESK)).first() or platforms[0]
    return redirect(desks.of(platform.pk).url("queue"))


def _open(page: _Page, request: HttpRequest, platform: int, **captured: Any) -> HttpResponseBase:
    if platform not in roles.platform_ids(request):
        raise Http404
    roles.require(request, page.right, platform)
    if len(roles.platform_ids(request)) > 1 and request.session.get(_LAST_DESK) != platform:
        request.session[_LAST_DESK] = platform
    return page.view(request, desks.of(platform), **captured)


def render(
    request: HttpRequest, desk: Desk, template: str, title: str, tab: str, **context: Any
) -> TemplateResponse:
    """Its template extends `crowdqc/moderation/page.html`. One in that folder needs only its bare name."""
    tabs = [
        {"label": name.capitalize(), "url": desk.url(name), "here": name == tab}
        for name in _TABS
        if roles.holds(request, _pages[name].right, desk.pk)
    ]
    mine = roles.platform_ids(request)
    platforms = [
        {"name": name, "url": reverse("admin:crowdqc_desk_queue", args=[pk]), "here": pk == desk.pk}
        for pk, name in Platform.objects.filter(pk__in=mine if len(mine) > 1 else []).values_list(
            "pk", "name"
        )
    ]
    return base.render(
        request,
        template if "/" in template else f"crowdqc/moderation/{template}.html",
        title,
        desk=desk,
        tabs=tabs,
        platforms=platforms,
        queued=desk.postings.queue().count(),
        may_moderate=roles.holds(request, Right.MODERATE, desk.pk),
        may_operate=roles.holds(request, Right.OPERATE, desk.pk),
        **context,
    )
