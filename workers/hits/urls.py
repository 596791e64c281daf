from django.urls import include, path

from workers.hits.pages import joining, projects, questions

_by_link = [
    path("", projects.home, name="work_home"),
    path("projects/<slug:slug>/", projects.project_page, name="work_project"),
    path("projects/<slug:slug>/start/", projects.start, name="work_start"),
    path("projects/<slug:slug>/record/", projects.record, name="work_record"),
    path("projects/<slug:slug>/appeal/", projects.appeal, name="work_appeal"),
    path("projects/<slug:slug>/practice/<int:number>/", questions.practice_page, name="work_practice"),
    path("hits/<uuid:hit>/", questions.hit_page, name="work_hit"),
    path("hits/<uuid:hit>/<int:number>/", questions.question_page, name="work_question"),
    path("hits/<uuid:hit>/<int:number>/report/", questions.report_page, name="work_report"),
]

urlpatterns = [
    path("work/<str:token>/", include(_by_link)),
    path("join/<slug:key>/", joining.join, name="work_join"),
]
