"""The stand-alone admin site, which opens on the home page."""

from typing import Any

from django.contrib import admin
from django.contrib.auth import get_user_model
from django.http import HttpRequest
from django.urls import path

_DJANGOS_OWN = {
    "User": "The accounts that can log in. Each also needs a role, under Team members.",
    "Group": "Django’s permissions, such as to make accounts. They give no role on a platform.",
}


class Site(admin.AdminSite):
    site_header = site_title = "crowdqc"
    site_url = None
    enable_nav_sidebar = False
    login_template = "crowdqc/site/login.html"

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return super().login(request, {"no_operator": not get_user_model().objects.exists()})

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        from workers.platforms.admin import home  # The apps are not loaded yet when this class is.

        return home.page(request)

    def more(self, request: HttpRequest) -> Any:
        """The lists that the user may see and the menu has no room for: those with an introduction."""
        from workers.platforms.admin.base import render

        pages = []
        for page in (each for app in self.get_app_list(request) for each in app["models"]):
            own = getattr(self.get_model_admin(page["model"]), "introduction", "")
            if introduction := own or _DJANGOS_OWN.get(page["object_name"]):
                pages.append((str(page["name"]), page["admin_url"], introduction))
        return render(request, "crowdqc/site/more.html", "More", pages=sorted(pages))

    def get_urls(self) -> list[Any]:
        return [path("all/", self.admin_view(self.more), name="more"), *super().get_urls()]
