"""Keeping the table of open questions in step with questions, votes, estimates and settings."""

import json
import math
import random
from collections.abc import Collection, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.dispatch import receiver

from workers.hits import signals, sql
from workers.hits.models import Opening, WorkSettings
from workers.hits.signals import FinishedLabel
from workers.platforms import bulk, jobs
from workers.projects import projects, questions
from workers.projects import signals as project_signals
from workers.projects.models import Project, Question
from workers.screening import signals as screening_signals
from workers.stats.routing.difficulty import SPREAD
from workers.stats.routing.overlap import votes_wanted
from workers.stats.routing.policy import RoutingPolicy

Kind = Opening.Kind
_WORK, _GOLD, _PRACTICE = Kind.WORK.value, Kind.GOLD.value, Kind.PRACTICE.value

PRACTICE_SIZE = 5
SLICE = 2000

_JOB = "openings"
_MOST_OPTIONS = 1024

questions.in_use.append(Q(leases__isnull=False))


class _Row(NamedTuple):
    """The fields of an `Opening` that follow from other tables."""

    kind: str
    options: int
    difficulty: float
    difficulty_se: float
    votes: int
    has_votes: bool
    confidence: float
    wanted: int
    finished_label: str


class _Facts(NamedTuple):
    pk: int
    name: str
    options: str
    multiple: bool
    explained: bool
    gold: bool
    label: str
    confidence: float
    tie: bool
    answers: int
    difficulty: float
    difficulty_se: float
    votes: int
    skips: int


# Not NOT EXISTS, for which PostgreSQL may read all of the project's verdicts for each answer.
_COUNTS = """(
    SELECT 1 FROM {Verdict} v WHERE v.project_id = q.project_id AND v.worker_id = x.worker_id AND (%s)
) IS NULL"""

_HIDDEN = "SELECT id FROM {Batch} WHERE project_id = %(project)s AND hidden"

_FACTS = f"""
SELECT q.id, q.external_id,
    CASE WHEN q.first_batch IN ({_HIDDEN}) OR (q.withdrawn AND g.question_id IS NULL)
        THEN '[]' ELSE q.options END,
    q.multiple, q.explanation <> '', g.question_id IS NOT NULL,
    COALESCE(e.label, ''), COALESCE(e.confidence, 0), COALESCE(e.tie, FALSE), COALESCE(e.answers, 0),
    COALESCE(e.mixture_difficulty, 0), COALESCE(e.mixture_difficulty_se, {SPREAD}),
    CASE WHEN g.question_id IS NULL THEN (
        SELECT COUNT(*) FROM {{Answer}} x WHERE x.question_id = q.id
        AND x.batch_id NOT IN ({_HIDDEN})
        AND {_COUNTS % "v.value = 'exclude' OR v.window_start >= x.batch_id"}
    ) ELSE 0 END,
    (SELECT COUNT(*) FROM {{Lease}} x WHERE x.question_id = q.id AND x.skipped
        AND {_COUNTS % "v.value = 'exclude'"}),
    {", ".join(f"o.{name}" for name in _Row._fields)}
FROM {{Question}} q
LEFT JOIN {{GoldQuestion}} g ON g.question_id = q.id
LEFT JOIN {{Opening}} o ON o.question_id = q.id
LEFT JOIN {{Estimate}} e ON e.question_id = q.id
    AND e.run_id = (SELECT id FROM {{Run}} r WHERE r.project_id = %(project)s AND r."current")
WHERE q.id {{in_ids}} AND (q.options <> '[]' OR o.question_id IS NOT NULL)
ORDER BY q.id
"""


def follow(project: Project, question_ids: Collection[int] | None = None) -> None:
    """Refresh these questions, or all: a slice now and any more in a job. The caller holds the lock."""
    if question_ids is None:
        question_ids = _servable(project)[: SLICE + 1]
    refresh(project, list(islice(question_ids, SLICE)), WorkSettings.of(project).policy)
    if len(question_ids) > SLICE:
        _refresh_later(project)


def _refresh_later(project: Project) -> None:
    title = f"Opening and closing the questions of {project.name}"
    jobs.enqueue(_JOB, project.platform_id, title, key=f"{_JOB}:{project.pk}", project_id=project.pk)


def refresh(project: Project, question_ids: Sequence[int], policy: RoutingPolicy) -> None:
    """Open or close these questions, and announce finished labels. The caller holds them or their project."""
    moved, finished, withdrawn = _changes(project, question_ids, policy)
    if withdrawn:
        Opening.objects.filter(pk__in=withdrawn).delete()
    if moved:
        columns = dict(zip(_Row._fields, zip(*moved.values(), strict=True), strict=True))
        keys: dict[str, Sequence[Any]] = {
            "question_id": list(moved),
            "shuffle": [random.random() for _ in moved],
        }
        same = {"project_id": project.pk}
        bulk.insert(Opening, {**columns, **keys}, same, unique=["question_id"], update=_Row._fields)
    if finished:
        signals.labels_finished.send(Opening, project=project, labels=finished)


def _changes(
    project: Project, question_ids: Sequence[int], policy: RoutingPolicy
) -> tuple[dict[int, _Row], list[FinishedLabel], list[int]]:
    """The rows to write, the labels that they finish, and the questions that no longer have options."""
    found, width = sql.rows(_FACTS, project=project.pk, ids=question_ids), len(_Facts._fields)
    facts = [_Facts._make(row[:width]) for row in found]
    stored = {row[0]: _Row._make(row[width:]) for row in found}
    options = cache(lambda listed, multiple: option_count(json.loads(listed), multiple))
    wanted = votes_wanted(
        policy,
        [each.votes for each in facts],
        [each.confidence for each in facts],
        [each.tie for each in facts],
        [each.skips for each in facts],
    )
    practice = _practice(project, facts, stored)
    moved, finished, withdrawn = {}, [], []
    for each, slots in zip(facts, wanted.tolist(), strict=True):
        if not (count := options(each.options, each.multiple)):
            withdrawn.append(each.pk)
            continue
        kind = _PRACTICE if each.pk in practice else _GOLD if each.gold else _WORK
        row = _row(each, kind, count, slots, stored[each.pk])
        if row != stored[each.pk]:
            moved[each.pk] = row
        if row.finished_label and row.finished_label != stored[each.pk].finished_label:
            finished.append(
                FinishedLabel(each.pk, each.name, each.label, each.confidence, each.answers, bool(each.tie))
            )
    return moved, finished, withdrawn


def _row(facts: _Facts, kind: str, options: int, slots: int, stored: _Row) -> _Row:
    label = ""
    if kind != _WORK:
        slots = 0
    elif not slots:
        # Answers stored in bulk close a question before a screening has weighed them.
        label = facts.label if facts.answers >= facts.votes else stored.finished_label or ""
    # Rounded, so that a refit which barely moves a question does not rewrite its row.
    difficulty, se, confidence = (
        math.ceil(10 * facts.difficulty) / 10,  # Upwards, so that no ceiling lets it through.
        round(facts.difficulty_se, 1),
        round(facts.confidence, 2),
    )
    return _Row(kind, options, difficulty, se, facts.votes, facts.votes > 0, confidence, slots, label)


def _practice(project: Project, facts: Sequence[_Facts], stored: dict[int, _Row]) -> set[int]:
    """Gold with an explanation is practice until there is enough. Its key is then public, so it stays so."""
    explained = [each.pk for each in facts if each.gold and each.explained]
    kept = {each.pk for each in facts if each.gold and stored[each.pk].kind == Kind.PRACTICE}
    if kept.issuperset(explained):
        return kept
    elsewhere = project.openings.filter(kind=Kind.PRACTICE).exclude(pk__in=list(stored)).count()
    room = max(0, PRACTICE_SIZE - elsewhere - len(kept))
    return kept | set([pk for pk in explained if pk not in kept][:room])


def option_count(options: Sequence[str], multiple: bool) -> int:
    """How many different answers a question allows."""
    return min(2 ** len(options) - 1, _MOST_OPTIONS) if multiple else len(options)


def _servable(project: Project) -> "QuerySet[Question, int]":
    return Question.objects.of(project).exclude(options=[], opening=None).values_list("pk", flat=True)


@receiver([project_signals.questions_changed, project_signals.gold_changed, project_signals.answers_changed])
def _follow_questions(project: Project, question_ids: Collection[int] | None, **details: Any) -> None:
    follow(project, question_ids)


@receiver(screening_signals.run_published)
def _follow_run(project: Project, **details: Any) -> None:
    if (count := project.openings.all()[: SLICE + 1].count()) > SLICE:
        _refresh_later(project)
    elif count:
        follow(project)


@jobs.handler(_JOB)
def _refresh_in_turns(attempt: jobs.Attempt, project_id: int) -> None:
    """A slice at a time. Workers wait only while the rows that seem to have changed are looked at again."""
    for project in Project.objects.filter(pk=project_id):
        for some in bulk.slices(sorted(_servable(project)), SLICE):
            moved, _, withdrawn = _changes(project, some, WorkSettings.of(project).policy)
            if moved or withdrawn:
                with attempt.writing():
                    projects.share(project)
                    list(questions.held([*moved, *withdrawn]).values_list("pk"))
                    refresh(project, [*moved, *withdrawn], WorkSettings.of(project).policy)
