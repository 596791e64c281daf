"""The site's own address, as others reach it."""

from urllib.parse import urljoin

from django.conf import settings
from django.http import HttpRequest


def absolute(request: HttpRequest | None, path: str) -> str:
    """Behind a proxy the request does not know its public scheme, so `CROWDQC_URL` comes first."""
    public = getattr(settings, "CROWDQC_URL", "")
    return urljoin(public, path) if public or request is None else request.build_absolute_uri(path)
