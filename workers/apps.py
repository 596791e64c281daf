from django.apps import AppConfig

from workers.locations import TEMPLATES


class TemplatesConfig(AppConfig):
    """Holds no models: it lets Django's app loader find the shared `templates/` folder."""

    name = "workers"
    label = "crowdqc_templates"
    path = str(TEMPLATES.parent)
