"""What the apps put on the operator's home page and in the site's menu."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from django.http import HttpRequest

from workers.platforms.roles import Right

Urgency = Literal["overdue", "problem", "decision", "advice"]


@dataclass(frozen=True)
class Attention:
    """Something that waits for the operator."""

    urgency: Urgency
    title: str
    detail: str
    url: str
    button: str


@dataclass(frozen=True)
class Link:
    order: int
    label: str
    url_name: str
    right: Right = Right.VIEW


attention: list[Callable[[HttpRequest], Iterable[Attention]]] = []
"""Each yields what waits on the platforms that the request's user may see."""

panels: list[Callable[[HttpRequest], str]] = []
"""Each returns rendered HTML for a section under the list, or nothing."""

menu: list[Link] = []

first_steps: list[Link] = []
"""Ways to start a project, offered as buttons."""
