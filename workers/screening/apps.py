from django.apps import AppConfig


class ScreeningConfig(AppConfig):
    name = "workers.screening"
    label = "crowdqc_screening"
    verbose_name = "Screening"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from workers.screening import fitting  # noqa: F401  (registers the job and its receivers)
        from workers.screening.api import events  # noqa: F401  (its receivers)
