from collections.abc import Iterator
from datetime import timedelta

from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils import timezone
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from workers.platforms import home, jobs, roles
from workers.platforms.admin.base import PlatformScopedAdmin, render
from workers.platforms.models import Job
from workers.platforms.roles import Right

FAILURES_SHOWN_FOR = timedelta(days=7)
STUCK_AFTER = timedelta(minutes=2)


@admin.register(Job)
class JobAdmin(PlatformScopedAdmin):
    introduction = "Background work, newest first."
    list_display = ["title", "state", "created_at", "finished_at", "error"]
    list_filter = ["status", "kind", "platform"]
    actions = ["retry_failed"]

    @admin.display(description="Status", ordering="status")
    def state(self, job: Job) -> str:
        return format_html('<span class="qc-badge qc-{}">{}</span>', job.status, job.get_status_display())

    @admin.action(description="Try failed jobs again")
    def retry_failed(self, request: HttpRequest, selected: QuerySet[Job]) -> None:
        queued = {jobs.retry(job).pk for job in selected.filter(status=Job.Status.FAILED)}
        messages.info(request, f"Queued again: {len(queued)}.")

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:pk>/progress/", self.progress, "job_progress"),
            self.route("<int:pk>/retry/", require_POST(self.retry), "job_retry"),
            *super().get_urls(),
        ]

    def change_view(
        self, request: HttpRequest, object_id: str, *args: object, **kwargs: object
    ) -> HttpResponse:
        job = self.find(request, object_id)
        return render(request, "crowdqc/platforms/job.html", job.title, job=job)

    def progress(self, request: HttpRequest, pk: int) -> HttpResponse:
        job = self.find(request, pk)
        return JsonResponse({"finished": job.is_finished, "progress": job.progress, "step": job.step})

    def retry(self, request: HttpRequest, pk: int) -> HttpResponse:
        job = self.find(request, pk, Right.OPERATE)
        again = jobs.retry(job) if job.status == Job.Status.FAILED else job
        return redirect("admin:crowdqc_platforms_job_change", again.pk)


@home.attention.append
def _troubled_jobs(request: HttpRequest) -> Iterator[home.Attention]:
    now = timezone.now()
    mine = Job.objects.filter(platform__in=roles.platform_ids(request))
    tried_again = Exists(Job.objects.filter(key=OuterRef("key"), pk__gt=OuterRef("pk")))
    failed = mine.filter(~tried_again, status=Job.Status.FAILED, finished_at__gt=now - FAILURES_SHOWN_FOR)
    for job in failed.order_by("-pk")[:5]:
        url = reverse("admin:crowdqc_platforms_job_change", args=[job.pk])
        yield home.Attention("problem", f"{job.title} failed", job.error, url, "See the job")
    stuck = mine.filter(status=Job.Status.QUEUED, due_at__lt=now - STUCK_AFTER)
    if stuck.exists() and not Job.objects.filter(heartbeat_at__gt=now - STUCK_AFTER).exists():
        detail = "Jobs are waiting and nothing is running them. Check that the Celery worker is up."
        url = reverse("admin:crowdqc_platforms_job_changelist")
        yield home.Attention("problem", "Background work has stopped", detail, url, "See the jobs")
