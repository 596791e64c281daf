"""A project's first page, its chart and its downloads."""

from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from workers.platforms.admin import responses
from workers.platforms.roles import Right
from workers.projects.admin import pages
from workers.projects.models import Project
from workers.report.glossary import VERDICT_TERMS
from workers.report.summary import against_flat_rule
from workers.screening import exports, runs, standings
from workers.screening.admin import gold
from workers.screening.models import Estimate
from workers.screening.sampling import sample

MOST_CHARTED = 5_000
DOWNLOADS = {"workers": exports.workers, "labels": exports.labels, "questions": exports.questions}


@pages.project_page("overview/", "overview", tab="Overview", order=0)
def overview(request: HttpRequest, project: Project) -> HttpResponse:
    run, summary = runs.current(project), standings.summary(project)
    policy = (run or project).policy
    return pages.render(
        request,
        project,
        "crowdqc/screening/overview.html",
        "Overview",
        job=runs.job_to_show(project),
        run=run,
        screened=bool(run and run.answers + run.live_answers and summary.counts),
        gold_alerts=(*gold.ALERTS, "suspect_keys"),
        proposed=summary.proposed,
        tiles=[(value, term, summary.counts[value]) for value, term in VERDICT_TERMS.items()],
        wrongful=summary.wrongful,
        outcomes=summary.outcomes.values(),
        policy=policy,
        against_flat_rule=against_flat_rule(summary.outcomes, policy),
        panels=[panel(request, project) for panel in pages.panels],
    )


@pages.project_page("overview/screen/", "screen", Right.OPERATE)
@require_POST
def screen_now(request: HttpRequest, project: Project) -> HttpResponse:
    runs.request(project)
    return redirect(project)


@pages.project_page("overview/map.svg", "map")
def ability_map(request: HttpRequest, project: Project) -> HttpResponse:
    from workers.report import charts  # Spares every other page the import of matplotlib.

    verdicts, keys = project.verdicts, project.gold.values("pk")
    abilities, values = _for_chart(
        verdicts.filter(answers__gt=0), verdicts.count(), ability=float, value=object
    )
    answered = Estimate.objects.of(project).filter(answers__gt=0)
    [gold] = _for_chart(answered.filter(question__in=keys), keys.count(), difficulty=float)
    [other] = _for_chart(answered.exclude(question__in=keys), project.questions.count(), difficulty=float)
    difficulties, is_gold = np.concatenate([gold, other]), np.repeat([True, False], [len(gold), len(other)])
    return responses.chart(
        request, lambda theme: charts.ability_map(abilities, values, difficulties, is_gold, theme)
    )


def _for_chart(rows: QuerySet[Any], at_most: int, **types: type) -> list[Any]:
    """An array for each field. Of many rows, a sample is repeated to stand for them all.

    `at_most` bounds their number, which would take as long to count as the sample takes to draw.
    """
    chosen, each = sample(rows, at_most, MOST_CHARTED)
    table = np.array(list(chosen.values_list(*types)), list(types.items()))
    if each > 1 and len(table) < MOST_CHARTED / 4 and (count := rows.count()) < at_most / 2:
        return _for_chart(rows, count, **types)
    return [table[field].repeat(each) for field in types]


@pages.project_page("download/<slug:name>.csv", "download")
def download(request: HttpRequest, project: Project, name: str) -> HttpResponseBase:
    if name not in DOWNLOADS:
        raise Http404
    return responses.csv_download(f"{project.slug}-{name}.csv", *DOWNLOADS[name](project))
