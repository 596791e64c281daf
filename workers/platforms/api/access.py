"""Who is calling, and whether they may."""

import time

from django.core.cache import cache
from django.http import HttpRequest

from workers.platforms import keys
from workers.platforms.api.errors import Refusal
from workers.platforms.models import ApiKey


def authenticate(request: HttpRequest) -> ApiKey:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
    challenge = {"WWW-Authenticate": "Bearer"}
    if scheme.lower() != "bearer":
        raise Refusal(401, "Send an API key in the header `Authorization: Bearer KEY`.", headers=challenge)
    key = keys.find(secret.strip())
    if key is None:
        raise Refusal(401, "This API key is not known, or has been revoked.", headers=challenge)
    return key


def count_request(key: ApiKey) -> None:
    """Refuse a key that is over its limit for this minute."""
    minute, second = divmod(int(time.time()), 60)
    counter = f"crowdqc:requests:{key.digest[:16]}:{minute}"
    try:
        requests = cache.incr(counter)
    except ValueError:
        cache.add(counter, requests := 1, timeout=120)
    if requests > key.requests_per_minute:
        message = f"This key may make {key.requests_per_minute:,} requests a minute."
        raise Refusal(429, message, headers={"Retry-After": str(60 - second)})
