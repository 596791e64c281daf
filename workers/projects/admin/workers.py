"""Finding a worker across projects, to hand them their data or erase it."""

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from workers.platforms.admin.base import PlatformScopedAdmin, render
from workers.platforms.audit import Actor
from workers.platforms.encoding import to_json
from workers.platforms.roles import Right
from workers.projects import personal_data
from workers.projects.models import Worker


@admin.register(Worker)
class WorkerAdmin(PlatformScopedAdmin):
    introduction = "Everyone who has worked on any project. Open one to export or erase their data."
    list_display = ["external_id", "platform"]
    list_filter = ["platform"]
    search_fields = ["external_id"]

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:pk>/export/", require_POST(self.export), "worker_export"),
            self.route("<int:pk>/erase/", require_POST(self.erase), "worker_erase"),
            *super().get_urls(),
        ]

    def change_view(
        self, request: HttpRequest, object_id: str, *args: object, **kwargs: object
    ) -> HttpResponse:
        worker = self.find(request, object_id)
        verdicts = worker.verdicts.select_related("project").order_by("project__name")
        return render(
            request, "crowdqc/projects/worker.html", f"Worker {worker}", worker=worker, verdicts=verdicts
        )

    def export(self, request: HttpRequest, pk: int) -> HttpResponse:
        data = personal_data.export(self.find(request, pk, Right.OPERATE), Actor.of(request))
        disposition = content_disposition_header(True, f"worker-{pk}.json")
        return HttpResponse(to_json(data), "application/json", headers={"Content-Disposition": disposition})

    def erase(self, request: HttpRequest, pk: int) -> HttpResponse:
        worker = self.find(request, pk, Right.ADMINISTER)
        if request.POST.get("id", "").strip() != worker.external_id.strip():
            messages.error(request, "Nothing was erased. The id that you typed is not this worker’s.")
            return redirect("admin:crowdqc_projects_worker_change", pk)
        personal_data.erase(worker, Actor.of(request), request.POST.get("reason", ""))
        messages.success(request, "The worker is erased, and their projects are being screened again.")
        return redirect("admin:crowdqc_projects_worker_changelist")
