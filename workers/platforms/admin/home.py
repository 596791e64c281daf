"""The home page: what needs attention."""

from typing import get_args

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from workers.platforms import home
from workers.platforms.admin.base import PlatformScopedAdmin, render
from workers.platforms.models.platforms import Home

home.menu.append(home.Link(0, "Home", "admin:crowdqc_platforms_home_changelist"))


def page(request: HttpRequest) -> HttpResponse:
    waiting = [item for source in home.attention for item in source(request)]
    waiting.sort(key=lambda item: get_args(home.Urgency).index(item.urgency))
    panels = [panel(request) for panel in home.panels]
    advice = [item for item in waiting if item.urgency == "advice"]
    waiting = [item for item in waiting if item.urgency != "advice"]
    return render(
        request, "crowdqc/platforms/home.html", "Home", waiting=waiting, panels=panels, advice=advice
    )


@admin.register(Home)
class HomeAdmin(PlatformScopedAdmin):
    """Gives the page a place on a host's admin index."""

    platform_path = "pk"

    def get_urls(self) -> list[URLPattern]:
        return [self.route("", page, "platforms_home_changelist")]
