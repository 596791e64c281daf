"""Sent inside the transaction that makes the change, with `project`, whose lock is held."""

from dataclasses import dataclass

from django.dispatch import Signal


@dataclass(frozen=True)
class Change:
    """A verdict whose value or enforcement changed. `before` is empty for a worker's first."""

    worker_id: int
    worker: str
    before: str
    after: str
    enforced: bool
    reason: str


verdicts_changed = Signal()
"""Also has `changes`, a list of `Change`."""

run_published = Signal()
"""A new run, `run`, is now the current one: every label and difficulty may have moved."""
