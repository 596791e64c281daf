from django.apps import AppConfig


class ModerationConfig(AppConfig):
    name = "tasks_moderation"
    label = "crowdqc_moderation"
    verbose_name = "Moderation"
    default_auto_field = "django.db.models.BigAutoField"
