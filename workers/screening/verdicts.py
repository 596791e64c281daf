"""Keeping verdicts in step with the evidence. The caller holds the project's lock."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from workers.platforms import bulk, compiled
from workers.projects.models import Project, Worker
from workers.screening import signals
from workers.screening.models import Run, Standing, Verdict, VerdictChange
from workers.screening.models.verdicts import METHOD_FIELDS, explain
from workers.screening.signals import Change

Evidence = dict[str, Any]
"""Values for the fields of a `Verdict` that the screening computes, with `name` for the worker's id."""

MEASURES = (
    *("certain", "flags", "answers", "gold_answers", "gold_accuracy", "p_fraud", "expected_accuracy"),
    *("ability", "ability_se", "mixture_ability", "mixture_ability_se", "rasch_ability", "rasch_ability_se"),
    *("infit", "outfit", "person_fit", "ring", "state"),
)
"""The fields that a `Verdict` and a `WorkerTable` have in common."""

NO_EVIDENCE: Evidence = {
    field.name: field.get_default()
    for field in Verdict._meta.concrete_fields
    if field.name in (*MEASURES, *METHOD_FIELDS.values(), "computed", "computed_reason", "referred")
}

_WRITTEN = (*NO_EVIDENCE, "value", "enforced", "changed_at")
_STANDING = ("value", "enforced", "ruling", "ruling_reason", "changed_at")


def of(project: Project, worker: Worker) -> Verdict:
    """The worker's verdict; a newcomer starts on probation."""
    return find(project, worker) or Verdict.objects.get_or_create(project=project, worker=worker)[0]


def find(project: Project, worker: Worker) -> Verdict | None:
    return next(iter(_theirs(project.pk, worker.pk)), None)


def in_force(project: Project, ruling: str, computed: str, sure: bool) -> tuple[str, bool]:
    """The verdict that applies, and whether it is an enforced exclusion."""
    if ruling:
        return ruling, ruling == Standing.EXCLUDE
    return computed, computed == Standing.EXCLUDE and project.automatic_enforcement and sure


def record(project: Project, evidence: Mapping[int, Evidence], run: Run | None = None) -> None:
    """Store new evidence by worker id. Rulings stand, and each change gets a line of history."""
    stored = {row[0]: row[1:] for row in _standings(project.pk, list(evidence))}
    rows, changes = _settled(project, evidence, stored)
    write(project, rows, _WRITTEN)
    _announce(project, changes, run)


def update(project: Project, verdict: Verdict, evidence: Evidence) -> None:
    """`record` for one worker, whose `Verdict` object was read under the lock and is kept in step."""
    stored = {verdict.worker_id: [getattr(verdict, name) for name in _STANDING]}
    rows, changes = _settled(project, {verdict.worker_id: evidence}, stored)
    vars(verdict).update({name: rows[verdict.worker_id][name] for name in _WRITTEN})
    compiled.update(verdict, _WRITTEN)
    _announce(project, changes, None)


def _settled(
    project: Project, evidence: Mapping[int, Evidence], stored: Mapping[int, Sequence[Any]]
) -> tuple[dict[int, Evidence], list[Change]]:
    """The evidence with the verdict that it puts in force, and whose verdict that changes."""
    now = timezone.now()
    rows, changes = {}, []
    for worker_id, new in evidence.items():
        before, was_enforced, ruling, why, changed_at = stored.get(worker_id, ("", False, "", "", now))
        # An enforced worker gives no new answers, so only another verdict lifts it, not less certainty.
        value, enforced = in_force(project, ruling, new["computed"], new["certain"] or was_enforced)
        if (value, enforced) != (before, was_enforced):
            reason = explain(ruling, why, new["computed_reason"])
            changes.append(Change(worker_id, new["name"], before, value, enforced, reason))
            changed_at = now
        rows[worker_id] = new | {"value": value, "enforced": enforced, "changed_at": changed_at}
    return rows, changes


def _announce(project: Project, changes: Sequence[Change], run: Run | None) -> None:
    if changes:
        write_history(project, changes, {"kind": VerdictChange.Kind.SCREENING, "run_id": run and run.pk})
        signals.verdicts_changed.send(Verdict, project=project, changes=changes)


def write(project: Project, rows: Mapping[int, Mapping[str, Any]], fields: Sequence[str]) -> None:
    """Store these fields of each worker's verdict."""
    bulk.insert(
        Verdict,
        {field: [row[field] for row in rows.values()] for field in fields} | {"worker_id": list(rows)},
        {"project_id": project.pk},
        unique=["project_id", "worker_id"],
        update=fields,
    )


def write_history(
    project: Project, changes: Sequence[Change], same: Mapping[str, Any], **more: Sequence[Any]
) -> None:
    ids = dict(_ids(project.pk, [change.worker_id for change in changes]))
    columns = {
        field: [getattr(change, field) for change in changes]
        for field in ("before", "after", "enforced", "reason")
    }
    columns["verdict_id"] = [ids[change.worker_id] for change in changes]
    bulk.insert(VerdictChange, {**columns, **more}, same)


@compiled.query
def _theirs(project_id: int, worker_id: int) -> QuerySet[Verdict]:
    return Verdict.objects.filter(project=project_id, worker=worker_id)


@compiled.query
def _standings(project_id: int, worker_ids: list[int]) -> QuerySet[Verdict, Any]:
    rows = Verdict.objects.filter(compiled.among("worker", worker_ids), project=project_id)
    return rows.values_list("worker", *_STANDING)


@compiled.query
def _ids(project_id: int, worker_ids: list[int]) -> QuerySet[Verdict, Any]:
    rows = Verdict.objects.filter(compiled.among("worker", worker_ids), project=project_id)
    return rows.values_list("worker", "pk")
