"""What routing is told about a worker."""

from typing import Any, NamedTuple

from django.db.models import Count, FilteredRelation, Q, QuerySet

from workers.hits.models import Assignment, Participation, WorkSettings
from workers.platforms import compiled
from workers.projects.models import Answer, Project, Worker
from workers.screening import verdicts
from workers.screening.models import Run, Verdict
from workers.stats.routing.profile import Profile


class Situation(NamedTuple):
    """The stored rows or, unsaved, those of a newcomer to a new project."""

    settings: WorkSettings
    run: Run
    verdict: Verdict
    place: Participation
    open_hit: Assignment | None


def situation(project: Project, worker: Worker) -> Situation:
    """What every HIT starts from, in one query. It also refreshes `project`."""
    [found] = _situation(project.pk, worker.pk)
    vars(project).update({each.attname: vars(found)[each.attname] for each in Project._meta.concrete_fields})
    run = getattr(found, "run", None) or Run(project=project, current=True, **vars(project.policy))
    run.project = project
    return Situation(
        getattr(found, "work_settings", None) or WorkSettings(project_id=project.pk),
        run,
        getattr(found, "verdict", None) or Verdict(project=project, worker=worker),
        getattr(found, "place", None) or Participation(project=project, worker=worker),
        getattr(found, "hit", None),
    )


@compiled.query
def _situation(project_id: int, worker_id: int) -> QuerySet[Project]:
    rows = Project.objects.filter(pk=project_id).order_by()
    rows = rows.annotate(
        run=FilteredRelation("runs", condition=Q(runs__current=True)),
        verdict=FilteredRelation("verdicts", condition=Q(verdicts__worker=worker_id)),
        place=FilteredRelation("participations", condition=Q(participations__worker=worker_id)),
        hit=FilteredRelation(
            "assignments", condition=Q(assignments__worker=worker_id, assignments__status="open")
        ),
    )
    return rows.select_related("work_settings", "run", "verdict", "place", "hit")  # type: ignore[misc]


def verdict_of(project: Project, worker: Worker) -> Verdict:
    """The stored verdict or, unsaved, a newcomer's."""
    return verdicts.find(project, worker) or Verdict(project=project, worker=worker)


def place_of(project: Project, worker: Worker) -> Participation:
    """The stored participation or, unsaved, a newcomer's."""
    return next(iter(_place(project.pk, worker.pk)), None) or Participation(project=project, worker=worker)


@compiled.query
def _place(project_id: int, worker_id: int) -> QuerySet[Participation]:
    return Participation.objects.filter(project=project_id, worker=worker_id)


def follow_window(verdict: Verdict, place: Participation) -> None:
    """Forget the skips from before a reinstatement, as the screening forgets the answers."""
    if place.window_start != verdict.window_start:
        place.window_start = verdict.window_start
        place.skips = place.gold_skips = place.review_from = 0


def profile(verdict: Verdict, place: Participation) -> Profile:
    follow_window(verdict, place)
    known: dict[str, Any] = {
        "verdict": verdict.value,
        "ability": verdict.mixture_ability,
        "ability_se": verdict.mixture_ability_se,
        "p_fraud": verdict.p_fraud,
        "answers": verdict.answers,
        "gold_answers": verdict.gold_answers,
    }
    if verdict.window_start:
        since = Answer.objects.filter(
            project=verdict.project_id, worker=verdict.worker_id, batch_id__gt=verdict.window_start
        )
        known |= since.aggregate(answers=Count("pk"), gold_answers=Count("question__gold"))
    return Profile(
        **{name: value for name, value in known.items() if value is not None},
        skips=place.skips,
        gold_skips=place.gold_skips,
        redirected=place.redirected,
        ceiling=place.ceiling,
    )
