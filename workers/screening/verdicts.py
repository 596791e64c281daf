"""Keeping verdicts in step with the evidence."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone

from workers.platforms import bulk
from workers.platforms.audit import Actor
from workers.projects.models import Project, Worker
from workers.screening import signals
from workers.screening.models import Standing, Verdict, VerdictChange
from workers.screening.models.verdicts import explain
from workers.screening.signals import Change

Evidence = dict[str, Any]
"""Values for the fields of a `Verdict` that the screening computes, with `name` for the worker's id."""


def of(project: Project, worker: Worker) -> Verdict:
    """The worker's verdict; a newcomer starts on probation."""
    return Verdict.objects.get_or_create(project=project, worker=worker)[0]


def in_force(
    project: Project, ruling: str, computed: str, certain: bool, was_enforced: bool
) -> tuple[str, bool]:
    """The verdict that applies, and whether it is an enforced exclusion."""
    if ruling:
        return ruling, ruling == Standing.EXCLUDE
    # An enforced worker gives no new answers, so it takes a change of verdict, not of certainty, to lift it.
    return computed, computed == Standing.EXCLUDE and project.automatic_enforcement and (
        certain or was_enforced
    )


def record(project: Project, evidence: Mapping[int, Evidence]) -> None:
    """Store new evidence by worker id. Rulings stand, and each change gets a line of history.

    The caller holds the project's lock.
    """
    if not evidence:
        return
    now = timezone.now()
    stored = _stored(project, list(evidence), "value", "enforced", "ruling", "ruling_reason", "changed_at")
    rows, changes = [], []
    for worker_id, new in evidence.items():
        before, was_enforced, ruling, ruling_reason, changed_at = stored.get(
            worker_id, ("", False, "", "", now)
        )
        value, enforced = in_force(project, ruling, new["computed"], new["certain"], was_enforced)
        if (value, enforced) != (before, was_enforced):
            reason = explain(ruling, ruling_reason, new["computed_reason"])
            changes.append(Change(worker_id, new["name"], before, value, enforced, reason))
            changed_at = now
        rows.append(new | {"value": value, "enforced": enforced, "changed_at": changed_at})
    columns = {field: [row[field] for row in rows] for field in rows[0] if field != "name"}
    bulk.insert(
        Verdict,
        columns | {"worker_id": list(evidence)},
        {"project_id": project.pk},
        unique=["project_id", "worker_id"],
        update=list(columns),
    )
    if changes:
        write_history(project, changes, VerdictChange.Kind.SCREENING)
        signals.verdicts_changed.send(Verdict, project=project, changes=changes)


def write_history(
    project: Project,
    changes: Sequence[Change],
    kind: VerdictChange.Kind,
    actor: Actor | None = None,
    replaced: Sequence[Evidence] | None = None,
) -> None:
    ids = _stored(project, [change.worker_id for change in changes], "pk")
    columns: dict[str, Sequence[Any]] = {
        field: [getattr(change, field) for change in changes]
        for field in ("before", "after", "enforced", "reason")
    }
    columns["verdict_id"] = [ids[change.worker_id][0] for change in changes]
    if replaced:
        columns["replaced"] = replaced
    who = {"actor": actor.name, "user_id": actor.user_id} if actor else {}
    bulk.insert(VerdictChange, columns, {"kind": kind.value} | who)


def _stored(project: Project, worker_ids: Sequence[int], *fields: str) -> dict[int, tuple[Any, ...]]:
    rows = Verdict.objects.filter(project=project).values_list("worker_id", *fields)
    return {row[0]: row[1:] for some in bulk.slices(worker_ids) for row in rows.filter(worker_id__in=some)}
