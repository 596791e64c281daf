"""Sent inside the transaction that makes the change, with `project`, whose lock is held."""

from dataclasses import dataclass

from django.dispatch import Signal


@dataclass(frozen=True)
class FinishedLabel:
    question_id: int
    question: str
    label: str
    confidence: float
    answers: int
    tie: bool


labels_finished = Signal()
"""Questions closed, or a closed one's label changed. Also has `labels`, a list of `FinishedLabel`."""
