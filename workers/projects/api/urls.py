from django.urls import path

from workers.projects.api import answers, questions

urlpatterns = [
    path("projects/<slug:slug>/answers/", answers.AnswersView.as_view(), name="api_answers"),
    path("projects/<slug:slug>/gold/", questions.GoldView.as_view(), name="api_gold"),
]
