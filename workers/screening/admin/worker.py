"""One worker's page: the verdict, the evidence for it, and what an operator can do about it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from workers.platforms import roles
from workers.platforms.admin.base import PlatformScopedAdmin
from workers.platforms.roles import Right
from workers.projects.admin import pages
from workers.report.glossary import METHOD_TERMS, VERDICT_TERMS, flag_term
from workers.screening import decisions, runs, work
from workers.screening.admin import listing
from workers.screening.admin.deciding import decide
from workers.screening.models import Verdict

SHOWN = 200
"""Of a worker's gold answers, label changes or lines of history."""

_IN_TIME = {"sleeper", "rushing", "too_fast"}
"""Flags whose evidence lies in the order or the pace of the work."""

panels: list[Callable[[HttpRequest, Verdict], str]] = []
"""Each returns rendered HTML for a card beside the evidence, or nothing."""


@dataclass(frozen=True)
class Interval:
    """An ability's 95% interval, and where it lies on an axis from -`reach` to `reach`."""

    ability: float
    error: float

    @property
    def ends(self) -> tuple[float, float]:
        return self.ability - 1.96 * self.error, self.ability + 1.96 * self.error

    @property
    def places(self) -> list[str]:
        """The low end, the estimate and the high end, as percentages of the axis."""
        low, high = self.ends
        reach = max(4, -low, high) * 1.05
        return [f"{50 + 50 * each / reach:.1f}%" for each in (low, self.ability, high)]


@admin.register(Verdict)
class VerdictAdmin(PlatformScopedAdmin):
    platform_path = "project__platform"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Verdict]:
        return super().get_queryset(request).select_related("project", "worker")

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        return listing.review_queue(request)

    def change_view(
        self, request: HttpRequest, object_id: str, *args: object, **kwargs: object
    ) -> HttpResponse:
        verdict = self.find(request, object_id)
        project = verdict.project
        if request.method == "POST":
            roles.require(request, Right.OPERATE, project.platform_id)
            decide(request, Verdict.objects.filter(pk=verdict.pk))
            return redirect(verdict)
        template = "crowdqc/screening/worker.html"
        context = _context(request, verdict)
        return pages.render(request, project, template, str(verdict.worker), tab="workers", **context)


def _context(request: HttpRequest, verdict: Verdict) -> dict[str, Any]:
    gold = work.skill_graded(verdict)
    zone = [each for each in gold if each.in_zone]
    # An even sample keeps the shape of a very long record.
    shown = gold[:: -(-len(gold) // SHOWN) or 1]
    page = Paginator(work.other_answers(verdict), 25).get_page(request.GET.get("page"))
    changed = work.labels_changed(verdict)
    waiting = verdict.project.verdicts.proposed().exclude(pk=verdict.pk)
    known = verdict.ability is not None and verdict.ability_se is not None
    return {
        "verdict": verdict,
        "term": VERDICT_TERMS[verdict.value],  # type: ignore[index]
        "choices": VERDICT_TERMS,
        "flags": [flag_term(flag) for flag in verdict.flags.split()],
        "methods": [(METHOD_TERMS[method], value) for method, value in verdict.by_method.items()],
        "interval": Interval(verdict.ability, verdict.ability_se) if known else None,  # type: ignore[arg-type]
        "gold": shown,
        "gold_count": len(gold),
        "gold_right": sum(each.right for each in gold),
        "zone_count": len(zone),
        "zone_right": sum(each.right for each in zone),
        "page": page,
        "others": list(map(work.against_the_crowd, page)),
        "labels_changed": None if changed is None else Paginator(changed, SHOWN).page(1),
        "ring": work.ring_members(verdict, SHOWN),
        "timeline": work.timeline(verdict) if _IN_TIME.intersection(verdict.flags.split()) else [],
        "ban": verdict.project.bans.filter(worker=verdict.worker).first(),
        "history": verdict.history.order_by("-pk")[:SHOWN],
        "disputed": verdict.project.verdicts.disputed().filter(pk=verdict.pk).exists(),
        "last_decision": decisions.last_decision(verdict),
        "next_waiting": waiting.filter(pk__gt=verdict.pk).first() or waiting.first(),
        "job": runs.job_to_show(verdict.project),
        "panels": [panel(request, verdict) for panel in panels],
    }
