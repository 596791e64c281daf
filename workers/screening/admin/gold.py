"""The gold health page."""

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from workers.formats.errors import InputError
from workers.formats.report import counted
from workers.platforms.admin.posted import posted_ids
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects import gold
from workers.projects.admin import pages
from workers.projects.models import Answer, Project
from workers.report.glossary import flag_term
from workers.screening import gold_health, runs
from workers.screening.models import Estimate

SHOWN = 20
FLAGS = ("all_wrong", "undiscriminating", "overexposed", "all_right", "unlinked", "weak_link")
ALERTS = ("no_gold", "gold_too_hard", "gold_disagrees", "gold_gap", "unlinked_groups", "ill_conditioned")


@pages.project_page("gold/", "gold", tab="Gold", order=22)
def health(request: HttpRequest, project: Project) -> HttpResponse:
    run = runs.current(project)
    flagged = {flag: ids for flag, ids in gold_health.flagged(project, FLAGS).items() if ids}
    shown = Estimate.objects.select_related("question").in_bulk(
        [pk for ids in flagged.values() for pk in ids[:SHOWN]]
    )
    return pages.render(
        request,
        project,
        "crowdqc/screening/gold.html",
        "Gold",
        job=runs.job_to_show(project),
        count=project.gold.count(),
        alerts=[alert for alert in run.alerts if alert["code"] in ALERTS] if run else [],
        suspect=_with_votes(Paginator(gold_health.suspect(project), SHOWN).page(1)),
        groups=[
            (flag_term(flag), len(ids), [shown[pk] for pk in ids if pk in shown][:SHOWN])
            for flag, ids in flagged.items()
        ],
        candidates=gold_health.candidates(project),
    )


def _with_votes(suspect: Page[Estimate]) -> Page[Estimate]:
    """Each gets `for_key` and `for_likely`: how many workers gave the key, and the likely answer."""
    given = Answer.objects.filter(question__in=[each.question_id for each in suspect])
    votes = {
        (pk, label): count
        for pk, label, count in given.values_list("question", "label").annotate(Count("pk"))
    }
    for each in suspect:
        vars(each)["for_key"] = sum(
            votes.get((each.question_id, key), 0) for key in each.question.gold.accepted
        )
        vars(each)["for_likely"] = votes.get((each.question_id, each.likely_label), 0)
    return suspect


@pages.project_page("gold/<int:question_id>/rule/", "gold_rule", Right.OPERATE)
@require_POST
def rule_on_key(request: HttpRequest, project: Project, question_id: int) -> HttpResponse:
    key, actor = get_object_or_404(project.gold, pk=question_id), Actor.of(request)
    try:
        if label := request.POST.get("label"):
            gold.set_keys(
                project, {key.question.external_id: [label]}, actor, "The abler workers gave this answer."
            )
        else:
            gold_health.confirm_key(key, actor)
    except InputError as problem:
        messages.error(request, f"Nothing was changed. {problem}")
    else:
        messages.success(
            request, f"The key is {'changed' if label else 'confirmed'}, and everyone is being scored again."
        )
    return redirect(pages.url("gold", project))


@pages.project_page("gold/promote/", "gold_promote", Right.OPERATE)
@require_POST
def promote(request: HttpRequest, project: Project) -> HttpResponse:
    count = gold_health.promote(project, posted_ids(request, "selected"), Actor.of(request))
    messages.success(request, f"Made gold of {counted(count, 'question')}.")
    return redirect(pages.url("gold", project))
