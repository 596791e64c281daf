"""What a user may do on which platform."""

from enum import Enum
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from workers.platforms.models import Membership, Platform, Role


class Right(Enum):
    """Each right, with the roles that hold it. A superuser holds all, on every platform."""

    VIEW = frozenset(Role)
    MODERATE = frozenset({Role.ADMINISTRATOR, Role.OPERATOR, Role.MODERATOR})
    OPERATE = frozenset({Role.ADMINISTRATOR, Role.OPERATOR})
    ADMINISTER = frozenset({Role.ADMINISTRATOR})


def platform_ids(request: HttpRequest, right: Right = Right.VIEW) -> list[int]:
    """The platforms on which the request's user holds a right. Roles are read once per request."""
    if "crowdqc_roles" not in vars(request):
        vars(request)["crowdqc_roles"] = _roles(request.user)
    return [platform for platform, role in vars(request)["crowdqc_roles"].items() if role in right.value]


def is_superuser(request: HttpRequest) -> bool:
    return request.user.is_active and getattr(request.user, "is_superuser", False)


def holds(request: HttpRequest, right: Right, platform_id: int | None = None) -> bool:
    """Whether the user holds a right on a platform or, with none given, on any."""
    if is_superuser(request):
        return True
    allowed = platform_ids(request, right)
    return bool(allowed) if platform_id is None else platform_id in allowed


def require(request: HttpRequest, right: Right, platform_id: int | None = None) -> None:
    if not holds(request, right, platform_id):
        raise PermissionDenied("Your role on this platform does not allow this.")


def _roles(user: Any) -> dict[int, str]:
    if not user.is_active:
        return {}
    if getattr(user, "is_superuser", False):
        return dict.fromkeys(Platform.objects.values_list("pk", flat=True), Role.ADMINISTRATOR)
    return dict(Membership.objects.filter(user=user).values_list("platform_id", "role"))
