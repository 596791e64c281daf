"""The stand-alone admin site, which opens on the home page."""

from typing import Any

from django.contrib import admin
from django.contrib.auth import get_user_model
from django.http import HttpRequest
from django.urls import path


class Site(admin.AdminSite):
    site_header = site_title = "crowdqc"
    site_url = None
    index_title = "Everything"
    enable_nav_sidebar = False
    login_template = "crowdqc/site/login.html"

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return super().login(request, {"no_operator": not get_user_model().objects.exists()})

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        from workers.platforms.admin import home  # The apps are not loaded yet when this class is.

        return home.page(request)

    def get_urls(self) -> list[Any]:
        return [path("all/", self.admin_view(super().index), name="everything"), *super().get_urls()]
