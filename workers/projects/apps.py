from django.apps import AppConfig


class ProjectsConfig(AppConfig):
    name = "workers.projects"
    label = "crowdqc_projects"
    verbose_name = "Projects"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from workers.projects.imports import steps  # noqa: F401  (registers the job)
