from django.apps import AppConfig


class HitsConfig(AppConfig):
    name = "workers.hits"
    label = "crowdqc_hits"
    verbose_name = "Live work"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from workers.hits import openings, redirection, reviews  # noqa: F401  (jobs and receivers)
        from workers.hits.api import events  # noqa: F401  (its receiver)
