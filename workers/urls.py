"""The one `include` a site needs: the addresses of every installed crowdqc app."""

from django.urls import include, path

from workers.platforms.discovery import app_modules

app_name = "crowdqc"

urlpatterns = [
    *(path("api/v1/", include(module)) for module in app_modules("api.urls")),
    *(path("", include(module)) for module in app_modules("urls")),
]
