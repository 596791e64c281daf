"""Sent inside the transaction that makes the change, with `platform_id` and `postings`, the events' data."""

from django.dispatch import Signal

postings_scored = Signal()
"""Postings were allowed or sent to review: on arrival, or later by a new model, a rule or a report."""

postings_decided = Signal()
"""A person approved or rejected postings, or undid that."""
