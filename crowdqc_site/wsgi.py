import gc
import os
import sys

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdqc_site.settings")

application = get_wsgi_application()
get_resolver().url_patterns  # noqa: B018  (imports every view now, not in the first request)

# Every worker on a project waits for the thread that holds its lock, so spare that thread two delays:
# collections that walk through all that was imported, and 5 ms without the interpreter after each query.
gc.freeze()
sys.setswitchinterval(0.0005)
