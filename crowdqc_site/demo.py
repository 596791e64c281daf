"""The simulated marketplace, to which every installed app with a `demo.py` adds its part."""

import secrets

import numpy as np
from django.contrib.auth import get_user_model
from django.urls import reverse

from workers.platforms import jobs
from workers.platforms.audit import Actor
from workers.platforms.demo_context import Demo
from workers.platforms.discovery import app_modules
from workers.platforms.models import Platform

SEED = 2013


def build(address: str) -> dict[str, str]:
    """Fill an empty database, and return what a visitor needs to get in."""
    password = secrets.token_hex(8)
    user = get_user_model().objects.create_superuser("demo", password=password)
    platform = Platform.objects.create(name="Demo marketplace (simulated)", slug="demo")
    demo = Demo(platform, Actor(user.get_username(), user.pk), address, np.random.default_rng(SEED))
    demo.notes |= {"Address": address + reverse("admin:index"), "User name": "demo", "Password": password}
    for module in app_modules("demo"):
        module.seed(demo)
        jobs.run_queued()
    return demo.notes
