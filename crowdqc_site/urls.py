from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from crowdqc_site import first_operator, monitoring

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("readyz", monitoring.readiness),
    path("metrics", monitoring.metrics),
    path("setup/<str:token>/", first_operator.page, name="first_operator"),
    path("admin/", admin.site.urls),
    path("", include("workers.urls")),
]
