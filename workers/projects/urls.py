from django.urls import path

from workers.projects.label_studio import views

urlpatterns = [path("label-studio/<int:project_id>/", views.webhook, name="label_studio_webhook")]
