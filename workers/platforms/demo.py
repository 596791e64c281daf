"""The demo's API key."""

from django.urls import reverse

from workers.platforms import keys
from workers.platforms.demo_context import Demo


def seed(demo: Demo) -> None:
    _, secret = keys.create(demo.platform, "Demo", demo.operator)
    demo.notes |= {"API docs": demo.address + reverse("crowdqc:api_docs"), "API key": secret}
