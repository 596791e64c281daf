"""Reading a request's JSON, within limits."""

import json
import math
import re
from typing import Any

from django.http import HttpRequest

from workers.platforms.api.errors import Refusal

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 32

# A whole pair of surrogates is an ordinary character, so escapes are read from left to right.
_ESCAPES = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(u0000|ud[89a-f]..)|.)", re.IGNORECASE)


def read(request: HttpRequest) -> Any:
    """The body as JSON, whatever its stated type. An empty body is `{}`."""
    stated = request.META.get("CONTENT_LENGTH") or ""
    too_large = Refusal(413, f"A request can have at most {MAX_BYTES >> 20} MiB. Send it in parts.")
    if stated.isdecimal() and int(stated) > MAX_BYTES:
        raise too_large
    # Django takes a body sent in chunks for an empty one, even where the server can pass it on.
    chunked = not stated and "Transfer-Encoding" in request.headers
    stream = request.META["wsgi.input"] if chunked and request.META.get("wsgi.input_terminated") else request
    raw = stream.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise too_large
    if chunked and not raw and stream is request:
        raise Refusal(411, "Send the body with a Content-Length header, not in chunks.")
    too_deep = Refusal(400, f"The body is nested more than {MAX_DEPTH} levels deep.", "malformed_json")
    try:
        text = raw.decode("utf-8-sig")
        body = json.loads(text or "{}", parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise too_deep from None
    except ValueError as problem:
        raise Refusal(400, f"The body is not JSON in UTF-8: {problem}.", "malformed_json") from None
    if _is_too_deep(body):
        raise too_deep
    if unfit := next(filter(None, (escape[1] for escape in _ESCAPES.finditer(text))), None):
        raise Refusal(400, f"The body holds \\{unfit}, which is not text.", "malformed_json")
    return body


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError(f"{number[:40]} is not a finite number")
    return value


def _is_too_deep(body: Any) -> bool:
    level = [body] if isinstance(body, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) in (dict, list)
        ]
    return bool(level)
