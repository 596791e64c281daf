"""The site's Celery app: `celery -A crowdqc_site.celery worker`."""

import os

from celery import Celery
from celery.schedules import crontab
from celery.signals import worker_ready
from django.conf import settings

from crowdqc_site import embedded_broker, memory

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdqc_site.settings")

QUEUES = QUICK_QUEUE, LONG_QUEUE = "crowdqc", "crowdqc_long"

app = Celery("crowdqc")
app.set_default()
app.conf.update(
    broker_url=settings.CELERY_BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_default_queue=QUICK_QUEUE,
    task_routes={"crowdqc.run_long_job": {"queue": LONG_QUEUE}},
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    beat_schedule={
        "sweep": {"task": "crowdqc.sweep", "schedule": 3, "options": {"expires": 30}},
        "prune": {
            "task": "crowdqc.prune",
            "schedule": crontab(minute="17"),
            "options": {"queue": LONG_QUEUE},
        },
        **{
            f"pulse {queue}": {
                "task": "crowdqc.pulse",
                "args": [queue],
                "schedule": 5,
                "options": {"queue": queue, "expires": 30},
            }
            for queue in QUEUES
        },
    },
)
app.autodiscover_tasks()


@worker_ready.connect
def _collect_less(**details: object) -> None:
    memory.settle()


if embedded_broker.is_used(app):
    embedded_broker.install(app)
