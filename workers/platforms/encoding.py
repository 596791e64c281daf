"""The JSON that leaves the site, in replies and in events."""

import json
from typing import Any

from rest_framework.utils.encoders import JSONEncoder

_strict = JSONEncoder(allow_nan=False, ensure_ascii=False, separators=(",", ":"))


def to_json(value: Any) -> str:
    """Compact JSON. Times are ISO 8601, and NaN and the infinities, which JSON lacks, become null."""
    try:
        return _strict.encode(value)
    except ValueError:
        return _strict.encode(json.loads(json.dumps(value, cls=JSONEncoder), parse_constant=lambda _: None))
