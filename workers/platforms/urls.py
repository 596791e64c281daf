from django.urls import path

from workers.platforms import health

urlpatterns = [path("healthz", health.alive, name="healthz")]
