"""Handing each queued posting to one moderator at a time."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from tasks_moderation.models import Desk, Posting

HELD_FOR = timedelta(minutes=10)


def _free_for(user_id: Any) -> Q:
    return Q(claimed_until=None) | Q(claimed_until__lte=timezone.now()) | Q(claimed_by=user_id)


def claim(desk: Desk, pk: int, user_id: Any) -> bool:
    """Hold a queued posting for a moderator, in place of any other, unless somebody else holds it."""
    with transaction.atomic():
        # Of two moderators who both found it free, only one sees their update match.
        won = Posting.objects.filter(_free_for(user_id), desk=desk, pk=pk, rank__isnull=False).update(
            claimed_by=user_id, claimed_until=timezone.now() + HELD_FOR
        )
    if won:
        release(desk, user_id, keep=pk)
    return bool(won)


def claim_next(desk: Desk, user_id: Any, skipped: Collection[int] = ()) -> int | None:
    """Hold the most urgent posting that is free, and return its row id."""
    queue = Posting.objects.filter(desk=desk).queue().exclude(pk__in=skipped).values_list("pk", flat=True)
    while pk := queue.filter(_free_for(user_id)).first():
        if claim(desk, pk, user_id):
            return pk
    release(desk, user_id)
    return None


def release(desk: Desk, user_id: Any, keep: int = 0) -> None:
    held = Posting.objects.filter(claimed_by=user_id).exclude(pk=keep).values_list("pk", "desk")
    if pks := [pk for pk, owner in held if owner == desk.pk]:
        Posting.objects.filter(pk__in=pks, claimed_by=user_id).update(claimed_by=None, claimed_until=None)
