"""Declaring an endpoint once, for both the checks on its input and the schema."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import wraps
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from workers.platforms.api import bodies
from workers.platforms.api.errors import Refusal
from workers.platforms.api.fields import Rows, unknown

Shape = type[serializers.Serializer]
Handler = Callable[..., Any]


@dataclass(frozen=True)
class Many:
    """A JSON list of `row`. With `or_one`, a lone object will do too, and is passed on as it came."""

    row: Shape
    or_one: bool = False
    most: int | None = None


Reply = Shape | Many | tuple[Shape, ...] | str
"""A tuple is any one of its shapes. A string describes a reply with no body, or an endpoint's own error."""


@dataclass(frozen=True)
class Operation:
    name: str
    replies: Mapping[int, Reply]
    body: Shape | Many | None
    query: Shape | None
    writes: bool


def operation(
    name: str,
    replies: Mapping[int, Reply],
    *,
    body: Shape | Many | None = None,
    query: Shape | None = None,
    writes: bool | None = None,
) -> Callable[[Handler], Handler]:
    """Decorate a view's method, which is then given the checked `body` and `query` as keywords.

    It returns a `Response`, or plain data to go with the first status in `replies`. The docstring's
    first line is the summary. Any method but GET is closed to read-only keys, unless `writes` is False.
    """

    def decorate(method: Handler) -> Handler:
        declared = Operation(
            name, replies, body, query, method.__name__ != "get" if writes is None else writes
        )

        @wraps(method)
        def checked(view: Any, request: Request, **arguments: Any) -> Any:
            if declared.writes and view.key.read_only:
                raise Refusal(403, "This API key is read-only.", "read_only_key")
            view.locate(arguments)
            if query:
                arguments["query"] = _query(query, request)
            if body:
                arguments["body"] = _body(body, bodies.read(request._request))
            reply = method(view, request, **arguments)
            return reply if isinstance(reply, Response) else Response(reply, next(iter(replies)))

        checked.operation = declared  # type: ignore[attr-defined]
        return checked

    return decorate


def _body(shape: Shape | Many, data: Any) -> Any:
    if data is None:
        raise Refusal(400, "The body is null.")
    if not isinstance(shape, Many):
        return shape().run_validation(data)
    if shape.or_one and isinstance(data, dict):
        return shape.row().run_validation(data)
    return Rows(child=shape.row(), max_length=shape.most).run_validation(data)


def _query(shape: Shape, request: Request) -> Any:
    reader = shape()
    given: dict[str, Any] = {}
    for name, values in request.query_params.lists():
        field = reader.fields.get(name)
        if field is None:
            # Clients add parameters of their own, but a misspelt filter would silently list everyone.
            if get_close_matches(name[:100], list(reader.fields), cutoff=0.8):
                raise serializers.ValidationError({name: [unknown(name, list(reader.fields))]})
        elif any("\0" in value for value in values):
            raise serializers.ValidationError({name: ["Null characters are not allowed."]})
        elif isinstance(field, serializers.ListField):
            given[name] = values
        elif len(values) > 1:
            raise serializers.ValidationError({name: ["Give this only once."]})
        else:
            given[name] = values[0]
    return reader.run_validation(given)
