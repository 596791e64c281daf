from django.urls import path

from tasks_moderation.api import moderation, postings

urlpatterns = [
    path("postings/", postings.PostingsView.as_view(), name="api_postings"),
    path("postings/<crowdqc_id:id>/decision/", postings.DecisionView.as_view(), name="api_posting_decision"),
    path("postings/<crowdqc_id:id>/reports/", postings.ReportsView.as_view(), name="api_posting_reports"),
    path("postings/<crowdqc_id:id>/", postings.PostingView.as_view(), name="api_posting"),
    path("moderation/", moderation.ModerationView.as_view(), name="api_moderation"),
    path("moderation/votes/", moderation.VotesView.as_view(), name="api_moderation_votes"),
    path("moderation/trainings/", moderation.TrainingsView.as_view(), name="api_moderation_trainings"),
]
