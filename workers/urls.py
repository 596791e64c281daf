"""The one `include` a site needs: the addresses of every installed crowdqc app."""

from django.urls import include, path, re_path

from workers.platforms.api.views import UnknownAddress
from workers.platforms.discovery import app_modules

app_name = "crowdqc"

urlpatterns = [
    *(path("api/v1/", include(module)) for module in app_modules("api.urls")),
    re_path(r"^api/v1/", UnknownAddress.as_view(), name="api_unknown"),
    *(path("", include(module)) for module in app_modules("urls")),
]
