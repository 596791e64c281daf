from django.urls import path

from workers.projects.api import answers, personal_data, questions

urlpatterns = [
    path("projects/<slug:slug>/answers/", answers.AnswersView.as_view(), name="api_answers"),
    path("projects/<slug:slug>/gold/", questions.GoldView.as_view(), name="api_gold"),
    path("worker-exports/", personal_data.ExportsView.as_view(), name="api_worker_exports"),
    path("workers/<crowdqc_id:worker>/", personal_data.WorkerView.as_view(), name="api_erase_worker"),
]
