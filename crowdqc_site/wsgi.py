import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from crowdqc_site import memory

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdqc_site.settings")

application = get_wsgi_application()
get_resolver().url_patterns  # noqa: B018  (imports every view now, not in the first request)
import_module("workers.report.charts")  # Or else each process would take 0.6 s over its first chart.

memory.settle()
