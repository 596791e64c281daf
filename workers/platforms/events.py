"""Writing events, and reading them in an order that never changes."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction
from django.db.models import F, Max
from rest_framework.serializers import Serializer

from workers.platforms import bulk
from workers.platforms.encoding import to_json
from workers.platforms.models import Event, Platform

NUMBERED_AT_ONCE = 2000


@dataclass(frozen=True)
class EventType:
    description: str
    data: type[Serializer]


types: dict[str, EventType] = {}
"""Each app adds its own, by a name such as `verdict.changed`, for the webhook form and the schema."""


def emit(platform_id: int, kind: str, *data: Mapping[str, Any]) -> None:
    """Write an event for each `data`. Call it inside the transaction that makes the change."""
    if not data:
        return
    columns: dict[str, Any] = {"data": [to_json(each) for each in data]}
    with transaction.atomic(savepoint=False):
        if connection.vendor == "sqlite":
            # Its writers take turns, so events commit in the order written and can be numbered now.
            first = _last_position(platform_id) + 1
            columns["position"] = range(first, first + len(data))
        bulk.insert(Event, columns, {"platform_id": platform_id, "type": kind})


def read(
    platform_id: int, position: int, limit: int, kinds: Collection[str] = ()
) -> tuple[list[Event], int, bool]:
    """The next events after a position, the position to go on from, and whether there are more already.

    No event ever appears behind a position that has been handed out.
    """
    backlog = _number(platform_id) >= NUMBERED_AT_ONCE
    last = _last_position(platform_id)
    rows = Event.objects.filter(platform=platform_id, position__gt=position, position__lte=last)
    found = list((rows.filter(type__in=kinds) if kinds else rows).order_by("position")[: limit + 1])
    if len(found) > limit:
        return found[:limit], found[limit - 1].position or 0, True
    return found, last, backlog


def end(platform_id: int) -> int:
    """The position after which come only events that have not been committed yet."""
    while _number(platform_id) >= NUMBERED_AT_ONCE:
        pass
    return _last_position(platform_id)


def message(event: Event) -> dict[str, Any]:
    """An event as the feed and webhooks carry it."""
    # The time keeps ids apart if a database is restored from a backup, or two platforms share a receiver.
    name = f"evt_{event.created_at:%Y%m%d%H%M%S%f}_{event.position}"
    return {
        "id": name,
        "type": event.type,
        "timestamp": event.created_at,
        "sequence": event.position,
        "data": json.loads(event.data),
    }


def _number(platform_id: int) -> int:
    """Give committed events their positions, and return how many got one.

    Ids will not do as positions: a transaction can take a low id and commit after a reader has passed it.
    """
    waiting = Event.objects.filter(platform=platform_id, position=None)
    if not waiting.exists():
        return 0
    with transaction.atomic():
        list(Platform.objects.select_for_update(no_key=True).filter(pk=platform_id).values_list("pk"))
        ids = list(waiting.order_by("position", "pk").values_list("pk", flat=True)[:NUMBERED_AT_ONCE])
        if not ids:
            return 0
        shift = _last_position(platform_id) + 1 - ids[0]
        return waiting.filter(pk__range=(ids[0], ids[-1])).update(position=F("pk") + shift)


def _last_position(platform_id: int) -> int:
    return Event.objects.filter(platform=platform_id).aggregate(last=Max("position", default=0))["last"]
