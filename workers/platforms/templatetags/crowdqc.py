"""Tags and filters for crowdqc's pages."""

from datetime import datetime, timedelta
from typing import Any

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.timesince import timesince

from workers.platforms import home, roles

register = template.Library()


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


@register.filter
def number(value: float | None, digits: int = 0) -> str:
    return "–" if value is None else f"{value:z,.{digits}f}".replace("-", "−")


@register.filter
def ago(time: datetime) -> str:
    return "just now" if timezone.now() - time < timedelta(minutes=1) else f"{timesince(time, depth=1)} ago"


@register.filter
def count_of(count: int, noun: str) -> str:
    """`3|count_of:"worker"` is "3 workers"; an irregular noun is given as "person,people"."""
    one, _, many = noun.partition(",")
    return f"{count:,} {one if count == 1 else many or one + 's'}"


@register.simple_tag(takes_context=True)
def may(context: template.RequestContext, right: str, platform_id: int | None = None) -> bool:
    return roles.holds(context.request, roles.Right[right.upper()], platform_id)


@register.simple_tag(takes_context=True)
def links(context: template.RequestContext, name: str) -> list[dict[str, Any]]:
    """The entries of `home.menu` or `home.first_steps` that the user may follow."""
    return [
        {
            "label": link.label,
            "url": (url := reverse(link.url_name)),
            "here": context.request.path.startswith(url),
        }
        for link in sorted(getattr(home, name), key=lambda link: link.order)
        if roles.holds(context.request, link.right)
    ]
