"""Lists, a page at a time."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from workers.platforms.addresses import absolute

PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000


class PageQuery(serializers.Serializer):
    """A list's query. Subclass it to add filters."""

    cursor = serializers.RegexField(
        r"^[0-9]{1,18}$",
        required=False,
        help_text="Where to go on from. Follow `next`, which has it.",
        error_messages={"invalid": "This is not a cursor from this API."},
    )
    limit = serializers.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=PAGE_SIZE)


@cache
def page_of(row: type[serializers.Serializer]) -> type[serializers.Serializer]:
    """The reply of a list of such rows, for the schema."""
    fields = {"results": row(many=True), "next": serializers.URLField(allow_null=True)}
    return type(f"{row.__name__}Page", (serializers.Serializer,), fields)


def page(
    request: Request,
    query: Mapping[str, Any],
    rows: QuerySet[Any, Any],
    show: Callable[[Any], Mapping[str, Any]],
    key: str = "pk",
) -> dict[str, Any]:
    """A page in the order of `key`, a unique whole number. Rows are objects, or dicts that hold the key."""
    limit = query["limit"]
    found = list(rows.filter(**{f"{key}__gt": int(query.get("cursor", 0))}).order_by(key)[: limit + 1])
    following = None
    if len(found) > limit:
        last = found[limit - 1]
        following = link(request, last[key] if isinstance(last, dict) else getattr(last, key))
    return {"results": [show(row) for row in found[:limit]], "next": following}


def link(request: Request, cursor: int) -> str:
    return replace_query_param(absolute(request, request.get_full_path()), "cursor", cursor)
