"""The audit trail."""

from dataclasses import dataclass
from typing import Any, Self

from django.http import HttpRequest

from workers.platforms.models import AuditEntry


@dataclass(frozen=True)
class Actor:
    """Who decides: a user, or something with only a name, such as an API key."""

    name: str
    user_id: Any = None

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        return cls(request.user.get_username(), request.user.pk)


def record(
    platform_id: int, actor: Actor, action: str, subject: str, reason: str = "", **detail: Any
) -> None:
    """Call inside the transaction that makes the change. `action` reads like "Corrected a gold key"."""
    AuditEntry.objects.create(
        platform_id=platform_id,
        user_id=actor.user_id,
        actor=actor.name,
        action=action,
        subject=subject,
        reason=reason,
        detail=detail,
    )
