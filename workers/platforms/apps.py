from django.apps import AppConfig


class PlatformsConfig(AppConfig):
    name = "workers.platforms"
    label = "crowdqc_platforms"
    verbose_name = "Platforms"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from workers.platforms import deliveries  # noqa: F401  (registers the job)
