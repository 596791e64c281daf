"""The home page: what needs attention."""

from typing import get_args

from django.http import HttpRequest, HttpResponse

from workers.platforms import home
from workers.platforms.admin.base import render

home.menu.append(home.Link(0, "Home", "admin:crowdqc_home"))


def page(request: HttpRequest) -> HttpResponse:
    waiting = [item for source in home.attention for item in source(request)]
    waiting.sort(key=lambda item: get_args(home.Urgency).index(item.urgency))
    panels = [panel(request) for panel in home.panels]
    return render(request, "crowdqc/platforms/home.html", "Home", waiting=waiting, panels=panels)
