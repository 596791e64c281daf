from django.urls import path

from workers.platforms.api import events, jobs, reference

urlpatterns = [
    path("", reference.RootView.as_view(), name="api_root"),
    path("schema/", reference.SchemaView.as_view(), name="api_schema"),
    path("docs/", reference.docs, name="api_docs"),
    path("jobs/<int:id>/", jobs.JobView.as_view(), name="api_job"),
    path("events/", events.EventsView.as_view(), name="api_events"),
]
