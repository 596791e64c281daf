"""Readiness, metrics and the request log. Figures come from the database, so any process can answer."""

import logging
import time
from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Count, Max, Min
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from crowdqc_site.celery import LONG_QUEUE, QUEUES
from crowdqc_site.models import Pulse
from crowdqc_site.security import Handler
from workers.platforms import jobs
from workers.platforms.models import Delivery, Job
from workers.projects.models import Answer
from workers.screening.models import Appeal, Verdict

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=30)


def served_queues() -> dict[str, bool]:
    """Whether the schedule's messages reach a worker on each queue."""
    recently = timezone.now() - SILENCE
    heard = set(Pulse.objects.filter(at__gt=recently).values_list("queue", flat=True))
    # A worker that is busy with long jobs takes no messages, but those jobs have a heartbeat.
    if Job.objects.filter(status=Job.Status.RUNNING, kind__in=jobs.long_kinds(), heartbeat_at__gt=recently):
        heard.add(LONG_QUEUE)
    return {queue: queue in heard for queue in QUEUES}


@require_safe
@never_cache
def readiness(request: HttpRequest) -> JsonResponse:
    try:
        checks = {"database": True} | {f"queue {name}": up for name, up in served_queues().items()}
    except DatabaseError:
        checks = {"database": False}
    ready = all(checks.values())
    return JsonResponse({"ready": ready, "checks": checks}, status=200 if ready else 503)


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.CROWDQC_METRICS_KEY:
        raise Http404
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.CROWDQC_METRICS_KEY}"
    ):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    registry = CollectorRegistry()
    registry.register(_Figures())
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_LATEST)


class _Figures(Collector):
    def collect(self) -> Iterator[Metric]:
        now = timezone.now()
        up = GaugeMetricFamily("crowdqc_queue_up", "Whether a worker serves the queue.", labels=["queue"])
        for queue, served in served_queues().items():
            up.add_metric([queue], served)
        yield up

        for name, about, rows, labels in [
            ("jobs", "Jobs that have not been pruned.", Job.objects.all(), ["kind", "status"]),
            ("verdicts", "Verdicts in force, over all projects.", Verdict.objects.all(), ["value"]),
        ]:
            family = GaugeMetricFamily(f"crowdqc_{name}", about, labels=labels)
            for *values, count in rows.values_list(*labels).annotate(Count("pk")):
                family.add_metric(values, count)
            yield family

        due = Job.objects.filter(status=Job.Status.QUEUED, due_at__lte=now).aggregate(at=Min("due_at"))["at"]
        wait = (now - (due or now)).total_seconds()
        yield GaugeMetricFamily("crowdqc_job_wait_seconds", "How long the oldest due job has waited.", wait)
        for name, about, waiting in [
            ("exclusions", "Exclusions that wait for an operator.", Verdict.objects.proposed()),
            ("appeals", "Appeals that wait for an operator.", Appeal.objects.filter(status="open")),
            ("deliveries", "Events that wait to reach a webhook.", Delivery.objects.filter(status="waiting")),
        ]:
            yield GaugeMetricFamily(f"crowdqc_waiting_{name}", about, waiting.count())
        last = Answer.objects.aggregate(last=Max("pk", default=0))["last"]
        yield CounterMetricFamily("crowdqc_answers", "The newest answer's row number; use its rate.", last)


def log_requests(get_response: Handler) -> Handler:
    """Logs the route and never the address, which can be a worker's secret link."""

    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        if logger.isEnabledFor(logging.INFO):
            facts = {
                "method": request.method,
                "route": request.resolver_match.route if request.resolver_match else "",
                "status": response.status_code,
                "ms": round(1000 * (time.perf_counter() - started), 1),
            }
            logger.info("%(method)s /%(route)s %(status)s in %(ms)s ms", facts, extra=facts)
        return response

    return middleware
