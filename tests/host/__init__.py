"""Somebody else's Django project, with the crowdqc apps installed as `docs/host.md` describes."""

from tests.host.celery import app

__all__ = ["app"]
