from django.contrib import admin
from django.contrib.admin import apps as admin_apps


class BackOffice(admin.AdminSite):
    index_title = "The host’s own first page"


class BackOfficeConfig(admin_apps.AdminConfig):
    default = False
    default_site = "tests.host.accounts.apps.BackOffice"
