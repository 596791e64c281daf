from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class SiteConfig(AppConfig):
    name = "crowdqc_site"
    default = True
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from crowdqc_site import celery  # noqa: F401  (makes it the app that jobs are sent with)


class SiteAdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "crowdqc_site.admin_site.Site"
