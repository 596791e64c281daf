"""The OpenAPI description, built from the same declarations that check each request."""

import inspect
import re
from collections.abc import Iterable, Iterator
from functools import cache
from http import HTTPStatus
from threading import Lock
from typing import Any

from django.urls import URLPattern, URLResolver
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ComponentRegistry, normalize_result_object
from drf_spectacular.settings import SPECTACULAR_DEFAULTS, patched_settings
from rest_framework.serializers import ListSerializer

from workers.platforms import events
from workers.platforms.api import errors, fields
from workers.platforms.api.events import Event
from workers.platforms.api.operations import Many, Operation, Reply, Shape
from workers.platforms.api.views import ApiView
from workers.platforms.discovery import app_modules

Json = dict[str, Any]

INTRODUCTION = """\
Quality control for crowdsourcing. Send `Authorization: Bearer KEY` with every call; make a key under
Integrations in the admin, or with `crowdqc apikey create PLATFORM`.

Ids of workers, questions and postings are your own strings, and `1` means the same as `"1"`. A call with
many rows is all or nothing, and safe to repeat. Follow a list's `next` until it is null."""

TAG_ORDER = ["Projects", "Questions and answers", "Screening", "Live work", "Appeals", "Postings", "Events"]

_ERRORS = {
    400: "The request is malformed, or breaks a rule.",
    401: "The key is missing, unknown or revoked.",
    403: "The key is read-only.",
    404: "There is no such thing on this platform.",
    411: "The body came in chunks, which this server cannot pass on.",
    413: "The body is too large.",
    429: "Too many requests. `Retry-After` says how long to wait.",
    503: "The database is down or busy. `Retry-After` says how long to wait.",
}
_ADDRESS_PARTS: dict[str, Json] = {
    "int": {"type": "integer", "minimum": 0},
    "uuid": {"type": "string", "format": "uuid"},
    "slug": {"type": "string", "pattern": "^[-a-zA-Z0-9_]+$"},
}
_ARGUMENT = re.compile(r"<(?:(\w+):)?(\w+)>")
_SETTINGS = {
    name: value
    for name, value in SPECTACULAR_DEFAULTS.items()
    if not name.startswith("SERVE_") and name != "DEFAULT_GENERATOR_CLASS"
} | {"OAS_VERSION": "3.1.0", "COMPONENT_SPLIT_REQUEST": True, "ENUM_GENERATE_CHOICE_DESCRIPTION": False}
_patching = Lock()


@cache
def document() -> Json:
    """Its paths start at the API's root, wherever a site mounts that."""
    # drf-spectacular's settings are global, and a host may have set them for an API of its own.
    with _patching, patched_settings(_SETTINGS):
        shapes = _Shapes()
        paths: Json = {}
        for route, view in _routes(each for urls in app_modules("api.urls") for each in urls.urlpatterns):
            for method in view.http_method_names:
                if hasattr(handler := getattr(view, method, None), "operation"):
                    described = _operation(shapes, route, handler) | {"tags": [view.tag]}
                    paths.setdefault("/" + _ARGUMENT.sub(r"{\2}", route), {})[method] = described
        webhooks = {name: {"post": _webhook(shapes, name)} for name in sorted(events.types)}
        components = shapes.registry.build({"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}})
    used = {each["tags"][0] for path in paths.values() for each in path.values()}
    return normalize_result_object(
        {
            "openapi": "3.1.0",
            "info": {"title": "crowdqc", "version": "1", "description": INTRODUCTION},
            "security": [{"key": []}],
            "tags": [{"name": tag} for tag in dict.fromkeys([*TAG_ORDER, *sorted(used)]) if tag in used],
            "paths": paths,
            "webhooks": webhooks,
            "components": components,
        }
    )


class _Shapes(AutoSchema):
    """drf-spectacular's reading of serializers, taught our own fields."""

    def __init__(self) -> None:
        super().__init__()
        self.registry, self.view, self.method = ComponentRegistry(), ApiView(request=None), "POST"

    def of(self, shape: Shape | Many | tuple[Shape, ...], direction: Any) -> Json:
        if isinstance(shape, tuple):
            return {"anyOf": [self.of(each, direction) for each in shape]}
        if not isinstance(shape, Many):
            component = self.resolve_serializer(shape(), direction)
            return component.ref if component else {"type": "object", "additionalProperties": False}
        row = self.of(shape.row, direction)
        rows = {"type": "array", "items": row, "maxItems": shape.most or fields.MAX_ROWS}
        return {"anyOf": [row, rows]} if shape.or_one else rows

    def inline(self, shape: Shape, direction: Any) -> Json:
        return self._map_serializer(shape(), direction)

    def _map_serializer(self, serializer: Any, direction: Any, bypass_extensions: bool = False) -> Any:
        mapped = super()._map_serializer(serializer, direction, bypass_extensions=True)
        if isinstance(serializer, fields.Body):
            mapped["additionalProperties"] = False
            if serializer.example:
                mapped["examples"] = [serializer.example]
        return mapped

    def _map_serializer_field(self, field: Any, direction: Any, bypass_extensions: bool = False) -> Any:
        if isinstance(field, fields.Scalar):
            kinds = field.json_schema() + [{"type": "null"}] * field.allow_null
            return {"anyOf": kinds, "description": field.help_text or inspect.getdoc(field)}
        mapped = super()._map_serializer_field(field, direction, bypass_extensions)
        if isinstance(field, ListSerializer) and not field.allow_empty:
            mapped["minItems"] = 1
        return {key: value for key, value in mapped.items() if key != "x-spec-enum-id"}


def _routes(patterns: Iterable[URLPattern | URLResolver], start: str = "") -> Iterator[tuple[str, Any]]:
    for each in patterns:
        if isinstance(each, URLResolver):
            yield from _routes(each.url_patterns, f"{start}{each.pattern}")
        elif issubclass(view := getattr(each.callback, "view_class", object), ApiView):
            yield f"{start}{each.pattern}", view


def _operation(shapes: _Shapes, route: str, handler: Any) -> Json:
    declared: Operation = handler.operation
    summary, _, description = (inspect.getdoc(handler) or "").partition("\n")
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": _ADDRESS_PARTS.get(kind, {"type": "string"})}
        for kind, name in _ARGUMENT.findall(route)
    ]
    possible = {
        400: declared.body or declared.query,
        403: declared.writes,
        404: parameters or declared.body,
        411: declared.body,
        413: declared.body,
    }
    replies = {status: words for status, words in _ERRORS.items() if possible.get(status, True)}
    responses = {
        str(status): _reply(shapes, status, reply)
        for status, reply in sorted({**replies, **declared.replies}.items())
    }
    if declared.query or parameters:
        responses["414"] = {"description": "The address is too long. This comes from the web server itself."}
    if declared.query:
        query = shapes.inline(declared.query, "request")
        parameters += [
            {
                "name": name,
                "in": "query",
                "required": name in query.get("required", ()),
                "description": schema.pop("description", ""),
                "schema": schema,
            }
            for name, schema in query["properties"].items()
        ]
    described = {
        "operationId": declared.name,
        "summary": summary.removesuffix("."),
        "description": description.strip(),
        "parameters": parameters,
        "responses": responses,
    }
    if declared.body:
        # An empty body counts as `{}`, which is enough where no field is required.
        required = isinstance(declared.body, Many) or "required" in shapes.inline(declared.body, "request")
        described["requestBody"] = {"required": required} | _content(shapes.of(declared.body, "request"))
    return described


def _reply(shapes: _Shapes, status: int, reply: Reply) -> Json:
    if not isinstance(reply, str):
        return {"description": HTTPStatus(status).phrase} | _content(shapes.of(reply, "response"))
    return {"description": reply} | (_content(shapes.of(errors.Error, "response")) if status >= 400 else {})


def _webhook(shapes: _Shapes, name: str) -> Json:
    kind = events.types[name]
    event = shapes.inline(Event, "response")
    event["properties"] |= {"type": {"const": name}, "data": shapes.of(kind.data, "response")}
    return {
        "operationId": name.replace(".", "_"),
        "description": kind.description,
        "security": [],
        "requestBody": _content(event),
        "responses": {"2XX": {"description": "Received. Anything else is tried again."}},
    }


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
