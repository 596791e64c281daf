from importlib import import_module

from django.apps import AppConfig


class ModerationConfig(AppConfig):
    name = "tasks_moderation"
    label = "crowdqc_moderation"
    verbose_name = "Moderation"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from tasks_moderation import reports
        from workers.hits.reports import forms

        forms.append(reports.form_for)
        # Each registers jobs, signal receivers or event types.
        for module in ("api.shapes", "crowd_tally", "ties", "uploads"):
            import_module(f"{self.name}.{module}")
