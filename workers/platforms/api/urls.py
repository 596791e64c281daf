from django.urls import path

from workers.platforms.api import events, jobs

urlpatterns = [
    path("jobs/<int:id>/", jobs.JobView.as_view(), name="api_job"),
    path("events/", events.EventsView.as_view(), name="api_events"),
]
