from django.urls import path

from workers.screening.api import appeals, questions, screenings, verdicts

urlpatterns = [
    path("projects/<slug:slug>/questions/", questions.QuestionsView.as_view(), name="api_questions"),
    path("projects/<slug:slug>/screenings/", screenings.ScreeningsView.as_view(), name="api_screenings"),
    path("projects/<slug:slug>/workers/", verdicts.WorkersView.as_view(), name="api_workers"),
    path("projects/<slug:slug>/workers/<crowdqc_id:id>/", verdicts.WorkerView.as_view(), name="api_worker"),
    path("projects/<slug:slug>/decisions/", verdicts.DecisionsView.as_view(), name="api_decisions"),
    path("projects/<slug:slug>/appeals/", appeals.NewAppealView.as_view(), name="api_new_appeal"),
    path("appeals/", appeals.AppealsView.as_view(), name="api_appeals"),
    path("appeals/<int:id>/", appeals.AppealView.as_view(), name="api_appeal"),
    path("appeals/<int:id>/decision/", appeals.AppealDecisionView.as_view(), name="api_appeal_decision"),
]
