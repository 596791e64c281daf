from django.urls import path

from workers.hits.api import assignments, labels, projects, workers

urlpatterns = [
    path("projects/", projects.ProjectsView.as_view(), name="api_projects"),
    path("projects/<slug:slug>/", projects.OneProjectView.as_view(), name="api_project"),
    path("projects/<slug:slug>/labels/", labels.LabelsView.as_view(), name="api_labels"),
    path("projects/<slug:slug>/assignments/", assignments.AssignmentsView.as_view(), name="api_assignments"),
    path("assignments/<uuid:id>/", assignments.AssignmentView.as_view(), name="api_assignment"),
    path("assignments/<uuid:id>/submit/", assignments.SubmitView.as_view(), name="api_submit"),
    path("projects/<slug:slug>/advice/", workers.AdviceView.as_view(), name="api_advice"),
    path("projects/<slug:slug>/redirections/", workers.RedirectionsView.as_view(), name="api_redirections"),
    path("projects/<slug:slug>/redirections/lift/", workers.LiftRedirectionsView.as_view(), name="api_lift"),
    path("worker-links/", workers.LinksView.as_view(), name="api_links"),
    path("worker-links/<crowdqc_id:worker>/", workers.LinkView.as_view(), name="api_link"),
]
