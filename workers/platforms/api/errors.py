"""The one shape of every error."""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.core import exceptions as django
from django.core.signals import got_request_exception
from django.db import InterfaceError, OperationalError
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.settings import api_settings

from workers.formats.errors import InputError

logger = logging.getLogger(__name__)

MAX_DETAILS = 100
RETRY_SECONDS = 5

CODES = {
    400: "invalid",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    411: "length_required",
    413: "too_large",
    429: "rate_limited",
    500: "server_error",
    503: "unavailable",
}


class Refusal(Exception):
    """Raise it in a view to answer with an error. The code defaults to the status's usual one."""

    def __init__(
        self, status: int, message: str, code: str = "", headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code or CODES.get(status, "invalid"), headers
        self.details: list[dict[str, str]] = []


class ErrorDetail(serializers.Serializer):
    field = serializers.CharField(allow_blank=True, help_text="Such as `[3].label`; rows count from 0.")
    message = serializers.CharField()


class ErrorCause(serializers.Serializer):
    code = serializers.CharField(help_text="For programs.")
    message = serializers.CharField(help_text="For people.")
    details = ErrorDetail(many=True)


class Error(serializers.Serializer):
    error = ErrorCause()


def respond(problem: Exception, context: dict[str, Any]) -> Response:
    refusal = _refusal(problem)
    if refusal is None:
        request = context["request"]._request
        logger.error("%s %r failed.", request.method, request.path, exc_info=problem)
        got_request_exception.send(None, request=request)
        refusal = _fault(problem)
    cause = {"code": refusal.code, "message": str(refusal), "details": refusal.details}
    return Response({"error": cause}, refusal.status, headers=refusal.headers)


def _refusal(problem: Exception) -> Refusal | None:
    match problem:
        case Refusal():
            return problem
        case exceptions.ValidationError() | django.ValidationError():
            details = list(islice(_details(serializers.as_serializer_error(problem)), MAX_DETAILS))
            refusal = Refusal(400, ": ".join(filter(None, details[0].values())))
            refusal.details = details
            return refusal
        case InputError() | django.SuspiciousOperation():
            return Refusal(400, str(problem))
        case Http404():
            return Refusal(404, str(problem) or "There is no such thing on this platform.")
        case exceptions.APIException():
            return Refusal(problem.status_code, str(problem.detail))
    return None


def _fault(problem: Exception) -> Refusal:
    if isinstance(problem, OperationalError | InterfaceError):
        message = "The database is down or busy. The call is safe to repeat."
        return Refusal(503, message, headers={"Retry-After": str(RETRY_SECONDS)})
    return Refusal(500, "Something went wrong on the server. The call is safe to repeat.")


def _details(errors: Any, field: str = "") -> Iterator[dict[str, str]]:
    if isinstance(errors, str):
        yield {"field": field.removeprefix("."), "message": str(errors)}
        return
    for key, inner in errors.items() if isinstance(errors, dict) else enumerate(errors):
        if key == api_settings.NON_FIELD_ERRORS_KEY or (isinstance(key, int) and isinstance(inner, str)):
            yield from _details(inner, field)
        else:
            yield from _details(inner, f"{field}[{key}]" if isinstance(key, int) else f"{field}.{key}")
