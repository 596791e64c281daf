from celery import Celery
from celery.schedules import crontab

app = Celery("host", broker="memory://", broker_transport_options={"polling_interval": 0.05})
app.set_default()
app.autodiscover_tasks()
app.conf.beat_schedule = {
    "crowdqc sweep": {"task": "crowdqc.sweep", "schedule": 3},
    "crowdqc prune": {"task": "crowdqc.prune", "schedule": crontab(minute="17")},
}
