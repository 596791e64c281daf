import os
import random
import re
import shutil
from uuid import uuid4

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from tests.sites import RunningSite

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _same_chance_every_run(monkeypatch):
    """Routing and audits draw unseeded numbers, so that workers cannot predict them."""
    random.seed(0)
    seeded = np.random.default_rng
    monkeypatch.setattr(
        np.random, "default_rng", lambda seed=None: seeded(random.getrandbits(64) if seed is None else seed)
    )


@pytest.fixture
def platform(db):
    from workers.platforms.models import Platform

    return Platform.objects.create(name="Ours", slug="ours")


@pytest.fixture
def other_platform(db):
    from workers.platforms.models import Platform

    return Platform.objects.create(name="Theirs", slug="theirs")


@pytest.fixture
def project(platform):
    return platform.projects.create(name="Words", slug="words")


@pytest.fixture
def other_project(other_platform):
    return other_platform.projects.create(name="Their secret project", slug="words")


@pytest.fixture
def actor():
    from workers.platforms.audit import Actor

    return Actor("tester")


@pytest.fixture
def member(platform, django_user_model):
    """`member(role, platform)` is a logged-in test client, with its user as `.user`."""
    from django.test import Client

    def logged_in(role="operator", of=platform):
        user, _ = django_user_model.objects.get_or_create(username=f"{role}-{of.slug}", is_staff=True)
        of.memberships.get_or_create(user=user, role=role)
        client = Client()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        client.user = user
        return client

    return logged_in


@pytest.fixture
def operator(member):
    return member("operator")


@pytest.fixture
def outsider(member, other_platform):
    return member("administrator", other_platform)


@pytest.fixture
def run_jobs(db):
    """Call it to do the queued jobs in this process. A job that fails fails the test."""
    from workers.platforms import jobs
    from workers.platforms.models import Job

    def run():
        before = list(Job.objects.filter(status="failed").values_list("pk", flat=True))
        jobs.run_queued()
        assert not list(Job.objects.filter(status="failed").exclude(pk__in=before).values_list("error"))

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    # Playwright runs an event loop in this thread, which Django would take for asynchronous code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic", "--disable-gpu"])


@pytest.fixture
def page(browser):
    """A Chromium page. A script error or a breach of the content security policy fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    page = context.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    yield page
    context.close()
    assert errors == []


@pytest.fixture
def operator_page(page, live_server, operator):
    """`page`, logged in to `live_server` as an operator. Its jobs wait for `run_jobs`."""
    session = operator.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    return page


@pytest.fixture(scope="session")
def demo_site(tmp_path_factory):
    """`crowdqc demo`, running with its real web server and Celery workers."""
    with RunningSite("demo", tmp_path_factory.mktemp("demo")) as site:
        yield site


@pytest.fixture
def postgres_url():
    """An empty database of its own, on the server that `CROWDQC_TEST_DATABASE_URL` names."""
    import psycopg

    server, name = os.environ.get("CROWDQC_TEST_DATABASE_URL"), f"crowdqc_{uuid4().hex}"
    if not server:
        pytest.skip("CROWDQC_TEST_DATABASE_URL is not set.")
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield re.sub(r"/[^/?]*(\?|$)", rf"/{name}\1", server, count=1)
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def redis_url():
    return os.environ.get("CROWDQC_TEST_REDIS_URL") or pytest.skip("CROWDQC_TEST_REDIS_URL is not set.")
