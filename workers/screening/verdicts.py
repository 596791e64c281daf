"""Keeping verdicts in step with the evidence. The caller holds the project's lock."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone

from workers.platforms import bulk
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


def of(project: Project, worker: Worker) -> Verdict:
    """The worker's verdict; a newcomer starts on probation."""
    return Verdict.objects.get_or_create(project=project, worker=worker)[0]


def in_force(project: Project, ruling: str, computed: str, sure: bool) -> tuple[str, bool]:
    """The verdict that applies, and whether it is an enforced exclusion."""
    if ruling:
        return ruling, ruling == Standing.EXCLUDE
    return computed, computed == Standing.EXCLUDE and project.automatic_enforcement and sure


def record(project: Project, evidence: Mapping[int, Evidence], run: Run | None = None) -> dict[int, Evidence]:
    """Store new evidence by worker id, and return the fields written.

    Rulings stand, and each change gets a line of history.
    """
    if not evidence:
        return {}
    now = timezone.now()
    stored = _stored(project, list(evidence), "value", "enforced", "ruling", "ruling_reason", "changed_at")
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
    fields = [*NO_EVIDENCE, "value", "enforced", "changed_at"]
    bulk.insert(
        Verdict,
        {field: [row[field] for row in rows.values()] for field in fields} | {"worker_id": list(rows)},
        {"project_id": project.pk},
        unique=["project_id", "worker_id"],
        update=fields,
    )
    if changes:
        write_history(project, changes, {"kind": VerdictChange.Kind.SCREENING, "run_id": run and run.pk})
        signals.verdicts_changed.send(Verdict, project=project, changes=changes)
    return rows


def update(project: Project, verdict: Verdict, evidence: Evidence) -> None:
    """`record` for one worker, whose `Verdict` object is kept in step."""
    written = record(project, {verdict.worker_id: evidence})[verdict.worker_id]
    for name in written.keys() - {"name"}:
        setattr(verdict, name, written[name])


def write_history(
    project: Project, changes: Sequence[Change], same: Mapping[str, Any], **more: Sequence[Any]
) -> None:
    ids = _stored(project, [change.worker_id for change in changes], "pk")
    columns = {
        field: [getattr(change, field) for change in changes]
        for field in ("before", "after", "enforced", "reason")
    }
    columns["verdict_id"] = [ids[change.worker_id][0] for change in changes]
    bulk.insert(VerdictChange, {**columns, **more}, same)


def _stored(project: Project, worker_ids: Sequence[int], *fields: str) -> dict[int, tuple[Any, ...]]:
    rows = Verdict.objects.filter(project=project).values_list("worker_id", *fields)
    return {row[0]: row[1:] for some in bulk.slices(worker_ids) for row in rows.filter(worker_id__in=some)}
