"""The queue of appeals, and the page on which one is answered."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Count, Min, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.timesince import timesince

from workers.formats.errors import InputError
from workers.formats.report import counted
from workers.platforms import home, roles
from workers.platforms.admin import base
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.screening import appeals
from workers.screening.models import Appeal

_QUEUE = "admin:crowdqc_screening_appeal_changelist"
_PAGE_SIZE = 50

home.menu.append(home.Link(30, "Appeals", _QUEUE))


@home.attention.append
def _waiting(request: HttpRequest) -> Iterator[home.Attention]:
    mine = Appeal.objects.filter(status=Appeal.Status.OPEN, project__platform__in=roles.platform_ids(request))
    found = mine.aggregate(
        all=Count("pk"), overdue=Count("pk", filter=Q(due_at__lt=timezone.now())), oldest=Min("created_at")
    )
    if found["overdue"]:
        detail = (
            f"The oldest has waited {timesince(found['oldest'])}. An excluded worker cannot earn meanwhile."
        )
        yield home.Attention(
            "overdue", counted(found["overdue"], "overdue appeal"), detail, reverse(_QUEUE), "Answer"
        )
    if in_time := found["all"] - found["overdue"]:
        detail = f"Workers are told to expect an answer within {counted(appeals.days_to_answer(), 'day')}."
        yield home.Attention(
            "decision", f"{counted(in_time, 'appeal')} to answer", detail, reverse(_QUEUE), "Answer"
        )


@admin.register(Appeal)
class AppealAdmin(base.PlatformScopedAdmin):
    platform_path = "project__platform"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Appeal]:
        return super().get_queryset(request).select_related("project", "worker")

    def _open(self, request: HttpRequest) -> QuerySet[Appeal]:
        return self.get_queryset(request).filter(status=Appeal.Status.OPEN).order_by("due_at", "pk")

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        roles.require(request, Right.VIEW)
        decided = request.GET.get("show") == "decided"
        answered = self.get_queryset(request).exclude(status=Appeal.Status.OPEN).order_by("-decided_at", "pk")
        page = Paginator(answered if decided else self._open(request), _PAGE_SIZE).get_page(
            request.GET.get("page")
        )
        return base.render(request, "crowdqc/appeals/queue.html", "Appeals", page=page, decided=decided)

    def change_view(
        self, request: HttpRequest, object_id: str, *args: object, **kwargs: object
    ) -> HttpResponse:
        appeal = self.find(request, object_id)
        project, response, error = appeal.project, request.POST.get("response", "").replace("\0", ""), ""
        if request.method == "POST":
            roles.require(request, Right.OPERATE, project.platform_id)
            try:
                appeals.decide(appeal, "uphold" in request.POST, Actor.of(request), response)
            except InputError as problem:
                error = str(problem)
            else:
                messages.success(request, f"The appeal by {appeal.worker} is {appeal.status}.")
                return redirect(self._open(request).first() or _QUEUE)
        return base.render(
            request,
            "crowdqc/appeals/appeal.html",
            str(appeal),
            appeal=appeal,
            verdict=project.verdicts.filter(worker=appeal.worker).first(),
            earlier=project.appeals.filter(worker=appeal.worker, pk__lt=appeal.pk).order_by("-pk"),
            may_operate=roles.holds(request, Right.OPERATE, project.platform_id),
            response=response,
            error=error,
            longest=str(appeals.LONGEST_RESPONSE),
        )
