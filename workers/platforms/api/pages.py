"""Lists, a page at a time."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from django.db.models import Q, QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from workers.formats.sources import MAX_NAME
from workers.platforms.addresses import absolute

PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000
MAX_FILTER_VALUES = 100


class PageQuery(serializers.Serializer):
    """A list's query. Subclass it to add filters."""

    cursor = serializers.RegexField(
        r"^[0-9]{1,18}(-[0-9]{1,18})?$",
        required=False,
        help_text="Where to go on from. Follow `next`, which has it.",
        error_messages={"invalid": "This is not a cursor from this API."},
    )
    limit = serializers.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=PAGE_SIZE)


def any_of(value: serializers.Field | None = None, **kwargs: Any) -> serializers.ListField:
    """A filter that can be repeated: `?worker=a&worker=b`. By default its values are the platform's ids."""
    value = value or serializers.CharField(trim_whitespace=False, max_length=MAX_NAME)
    return serializers.ListField(child=value, required=False, max_length=MAX_FILTER_VALUES, **kwargs)


def filtered(rows: QuerySet[Any], query: Mapping[str, Any], **lookups: str) -> QuerySet[Any]:
    """Apply each of these filters that the query has: `filtered(rows, query, verdict="value__in")`."""
    return rows.filter(**{lookup: query[name] for name, lookup in lookups.items() if name in query})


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
    within: str = "",
) -> dict[str, Any]:
    """A page in the order of `key`, a unique whole number. Rows are objects, or dicts that hold the key.

    To suit an index, rows can be ordered first by another whole number, `within`.
    """
    limit, order = query["limit"], [within, key] if within else [key]
    past = [int(part) for part in query.get("cursor", "0").split("-")]
    later = Q((f"{key}__gt", past[-1]))
    if within:
        later = Q((f"{within}__gte", past[0])) & (Q((f"{within}__gt", past[0])) | later)
    found = list(rows.filter(later).order_by(*order)[: limit + 1])
    following = None
    if len(found) > limit:
        last = found[limit - 1]
        parts = (last[name] if isinstance(last, dict) else getattr(last, name) for name in order)
        following = link(request, "-".join(map(str, parts)))
    return {"results": [show(row) for row in found[:limit]], "next": following}


def table(
    request: Request,
    query: Mapping[str, Any],
    rows: QuerySet[Any],
    row: type[serializers.Serializer],
    sources: Mapping[str, str],
    key: str = "pk",
    within: str = "",
) -> dict[str, Any]:
    """A page whose columns come straight from the database, each from its `sources` entry or namesake."""
    columns = {name: sources.get(name, name) for name in row._declared_fields}

    def show(values: dict[str, Any]) -> dict[str, Any]:
        return {name: values[source] for name, source in columns.items()}

    return page(request, query, rows.values(key, within or key, *columns.values()), show, key, within)


def link(request: Request, cursor: int | str) -> str:
    return replace_query_param(absolute(request, request.get_full_path()), "cursor", cursor)
