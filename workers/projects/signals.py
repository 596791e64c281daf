"""Sent inside the transaction that makes the change, with `project`."""

from django.dispatch import Signal

questions_changed = Signal()
"""Questions were added, edited or removed. Also has `question_ids`, which is None for "any of them"."""

gold_changed = Signal()
"""Keys were added, corrected or removed. Also has `question_ids`."""

answers_changed = Signal()
"""Answers were stored or removed in bulk, not by a live submission. Also has `question_ids`."""

policy_changed = Signal()
"""Something that decides verdicts was changed."""

settings_changed = Signal()
"""Also has `fields`, the names of those changed. A receiver can refuse the change by raising `InputError`."""
