"""Making, checking and revoking API keys."""

import hashlib
import secrets
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from workers.platforms import audit, compiled
from workers.platforms.audit import Actor
from workers.platforms.models import ApiKey, Platform

SHOWN_CHARACTERS = 12


@transaction.atomic
def create(platform: Platform, name: str, actor: Actor, **fields: Any) -> tuple[ApiKey, str]:
    """Make a key, and return it with its secret, which cannot be recovered later."""
    secret = f"cqc_{secrets.token_hex(24)}"
    key = platform.api_keys.create(
        name=name, prefix=secret[:SHOWN_CHARACTERS], digest=digest(secret), **fields
    )
    audit.record(platform.pk, actor, "Made an API key", str(key), read_only=key.read_only)
    return key, secret


def find(secret: str) -> ApiKey | None:
    """The key with this secret, unless it is revoked."""
    if not (found := _live(digest(secret))):
        return None
    [key] = found
    # By the day, so that reading hardly ever has to wait for a writer.
    if key.last_used_on != (today := timezone.now().date()):
        ApiKey.objects.filter(pk=key.pk).update(last_used_on=today)
    return key


@transaction.atomic
def revoke(selected: QuerySet[ApiKey], actor: Actor) -> int:
    live = selected.filter(revoked_at=None)
    for key in live:
        audit.record(key.platform_id, actor, "Revoked an API key", str(key))
    return live.update(revoked_at=timezone.now())


@compiled.query
def _live(digest: str) -> QuerySet[ApiKey]:
    return ApiKey.objects.select_related("platform").filter(digest=digest, revoked_at=None).order_by()


def digest(secret: str) -> str:
    # The secret is random and long, so a slow password hash would add nothing but time.
    return hashlib.sha256(secret.encode()).hexdigest()
