"""What an operator can decide about verdicts. Each takes one verdict or many, and can be undone.

Each returns how many verdicts it applied to, and skips those for which it would mean nothing.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet, Subquery
from django.utils import timezone

from workers.formats.errors import InputError
from workers.platforms import audit, compiled
from workers.platforms.audit import Actor
from workers.projects import projects
from workers.projects.models import Answer, Project
from workers.screening import runs, signals, verdicts
from workers.screening.models import Standing, Verdict, VerdictChange
from workers.screening.models.verdicts import DISPUTED

Kind = VerdictChange.Kind
Fields = dict[str, Any]

MAX_REASON_LENGTH = 2000

_NO_RULING = {"ruling": "", "ruling_reason": "", "ruled_against": ""}
_FRESH_START = {
    name: blank for name, blank in verdicts.NO_EVIDENCE.items() if name not in ("answers", "gold_answers")
} | {"computed_reason": "Was reinstated, and is judged afresh on new answers."}


def confirm(selected: QuerySet[Verdict], actor: Actor, reason: str = "") -> int:
    """Enforce proposed exclusions, and stand by rulings that the evidence disputes.

    With no reason given for an exclusion, the screening's own is recorded.
    """
    disputed = set(selected.filter(DISPUTED).values_list("pk", flat=True))

    def fields(verdict: Verdict) -> Fields | None:
        if verdict.pk in disputed:
            return {"ruled_against": verdict.computed}
        if not verdict.is_proposed:
            return None
        return _ruling(verdict, Standing.EXCLUDE, reason.strip() or verdict.computed_reason)

    return _decide(selected, Kind.CONFIRM, actor, reason, fields)


def override(selected: QuerySet[Verdict], value: str, actor: Actor, reason: str) -> int:
    """Set a verdict that every later screening leaves alone."""
    if value not in Standing.values:
        raise InputError(f"Unknown verdict {value!r}. Choose one of: {', '.join(Standing.values)}.")
    _require(reason)

    def fields(verdict: Verdict) -> Fields | None:
        new = _ruling(verdict, value, reason.strip())
        return None if all(getattr(verdict, name) == new[name] for name in new) else new

    return _decide(selected, Kind.OVERRIDE, actor, reason, fields)


def release(selected: QuerySet[Verdict], actor: Actor, reason: str = "") -> int:
    """Drop the ruling, so that the screening decides again."""
    return _decide(
        selected, Kind.RELEASE, actor, reason, lambda verdict: _NO_RULING if verdict.ruling else None
    )


def reinstate(selected: QuerySet[Verdict], actor: Actor, reason: str) -> int:
    """Lift an exclusion and start a fresh window of evidence, on probation."""
    _require(reason)
    last_batch: dict[int, int] = {}

    def fields(verdict: Verdict) -> Fields | None:
        if verdict.value != Standing.EXCLUDE:
            return None
        if verdict.project_id not in last_batch:
            last_batch[verdict.project_id] = verdict.project.batches.aggregate(last=Max("pk", default=0))[
                "last"
            ]
        imported = Answer.objects.filter(
            project=verdict.project_id, worker=verdict.worker_id, batch__kind="import"
        )
        set_aside = {*verdict.set_aside, *imported.values_list("question__external_id", flat=True)}
        window = {"window_start": last_batch[verdict.project_id], "set_aside": sorted(set_aside)}
        return _NO_RULING | _FRESH_START | window

    return _decide(selected, Kind.REINSTATE, actor, reason, fields)


def undo(selected: QuerySet[Verdict], actor: Actor, reason: str = "") -> int:
    """Take back the latest decision that still stands on each verdict."""

    def fields(verdict: Verdict) -> Fields | None:
        replaced = vars(verdict)["undone"]
        return replaced and {
            name: b64decode(old) if name == "state" else old for name, old in replaced.items()
        }

    last = _standing().filter(verdict=OuterRef("pk")).order_by("-pk")
    return _decide(selected, Kind.UNDO, actor, reason, fields, undone=Subquery(last.values("replaced")[:1]))


def last_decision(verdict: Verdict) -> Any:
    """The `VerdictChange` that an undo would take back, or None."""
    return _standing().filter(verdict=verdict).last()


def decided_together(change: VerdictChange) -> QuerySet[VerdictChange, Any]:
    """The ids of the verdicts on which the decision that made this change is still the latest."""
    return _latest().filter(created_at=change.created_at, user=change.user_id).values("verdict")


def _standing() -> QuerySet[VerdictChange]:
    """The decisions that have not been undone."""
    return VerdictChange.objects.filter(replaced__isnull=False)


def _latest() -> QuerySet[VerdictChange]:
    return _standing().filter(~Exists(_standing().filter(verdict=OuterRef("verdict"), pk__gt=OuterRef("pk"))))


def _require(reason: str) -> None:
    if not reason.strip():
        raise InputError("Give a reason. It is kept in the worker's history.")


def _ruling(verdict: Verdict, value: str, reason: str) -> Fields:
    return {"ruling": str(value), "ruling_reason": reason, "ruled_against": verdict.computed}


@transaction.atomic
def _decide(
    selected: QuerySet[Verdict],
    kind: Kind,
    actor: Actor,
    reason: str,
    fields: Callable[[Verdict], Fields | None],
    **annotations: Subquery,
) -> int:
    if "\0" in reason:
        raise InputError("A reason cannot hold the NUL character.")
    if len(reason) > MAX_REASON_LENGTH:
        raise InputError(f"A reason can have at most {MAX_REASON_LENGTH:,} characters.")
    total = 0
    line = {"kind": kind, "actor": actor.name, "user_id": actor.user_id, "created_at": timezone.now()}
    for project in Project.objects.filter(pk__in=selected.order_by().values("project")).order_by("pk"):
        projects.lock(project)
        changes, replaced, moved, decided = [], [], [], []
        rows = Verdict.objects.filter(pk__in=selected.filter(project=project).order_by().values("pk"))
        for verdict in rows.select_related("worker").annotate(**annotations).order_by("pk"):
            if (new := fields(verdict)) is None:
                continue
            old = {name: getattr(verdict, name) for name in new}
            replaced.append(
                {name: b64encode(old[name]).decode() if name == "state" else old[name] for name in old}
            )
            before = verdict.value, verdict.enforced
            _apply(project, verdict, new)
            decided.append(verdict)
            name, why = verdict.worker.external_id, reason.strip() or verdict.reason
            changes.append(
                signals.Change(verdict.worker_id, name, before[0], verdict.value, verdict.enforced, why)
            )
            if before != (verdict.value, verdict.enforced):
                moved.append(changes[-1])
        if not changes:
            continue
        _save(project, decided, {name for old in replaced for name in old})
        if kind == Kind.UNDO:
            _latest().filter(compiled.among("verdict", [each.pk for each in decided])).update(replaced=None)
        verdicts.write_history(
            project, changes, line, **({} if kind == Kind.UNDO else {"replaced": replaced})
        )
        who = f"worker {changes[0].worker}" if len(changes) == 1 else f"{len(changes):,} workers"
        names = [change.worker for change in changes]
        audit.record(project.platform_id, actor, kind.label, f"{project.name}: {who}", reason, workers=names)
        if moved:
            signals.verdicts_changed.send(Verdict, project=project, changes=moved)
        runs.request(project)  # Whose votes count has changed.
        total += len(changes)
    return total


def _apply(project: Project, verdict: Verdict, new: Fields) -> None:
    for name, value in new.items():
        setattr(verdict, name, value)
    verdict.value, verdict.enforced = verdicts.in_force(
        project, verdict.ruling, verdict.computed, verdict.certain
    )
    verdict.changed_at = timezone.now()


def _save(project: Project, decided: Sequence[Verdict], changed: set[str]) -> None:
    fields = [*sorted(changed), "value", "enforced", "changed_at"]
    verdicts.write(project, {each.worker_id: vars(each) for each in decided}, fields)
