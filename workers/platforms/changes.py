"""Changing the settings that a row holds, with a line in the audit log."""

from collections.abc import Callable, Collection, Mapping, Set
from decimal import Decimal
from typing import Any

from django.db.models import Model

from workers.platforms import audit
from workers.platforms.audit import Actor


def save(
    row: Model,
    fields: Mapping[str, Any],
    platform_id: int,
    actor: Actor,
    action: str,
    subject: str,
    reason: str = "",
    *,
    check: Callable[[], object] = lambda: None,
    secret: Collection[str] = (),
) -> Set[str]:
    """Store the fields that differ, and return their names. The caller has locked the row and read it since.

    `check` sees the row with its new values, and may raise. `secret` fields are left out of the log.
    """
    changes = {name: (old, new) for name, new in fields.items() if (old := getattr(row, name)) != new}
    if changes:
        for name in changes:
            setattr(row, name, fields[name])
        check()
        row.save(update_fields=None if row._state.adding else changes)
        shown = {name: list(map(_plain, values)) for name, values in changes.items() if name not in secret}
        audit.record(platform_id, actor, action, subject, reason, changes=shown)
    return changes.keys()


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Decimal) else value
