from celery import shared_task
from django.utils import timezone

from crowdqc_site.models import Pulse


@shared_task(name="crowdqc.pulse", ignore_result=True)
def pulse(queue: str) -> None:
    Pulse.objects.update_or_create(queue=queue, defaults={"at": timezone.now()})
