import json
import subprocess
import sys

import pytest
from drf_spectacular.drainage import GENERATOR_STATS, reset_generator_stats
from drf_spectacular.validation import validate_schema

from tests.api import Api
from tests.sites import ROOT, environment
from workers.platforms.api.schema import document

HOST = """
from crowdqc_site.settings import *
DATABASES["default"]["ATOMIC_REQUESTS"] = True
ALLOWED_HOSTS, ROOT_URLCONF, CELERY_BROKER_URL = ["testserver"], "host_urls", "memory://host"
MIDDLEWARE += ["django.contrib.auth.middleware.LoginRequiredMiddleware"]
CACHES = {"default": {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}}
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.BasicAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAdminUser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.AdminRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.FormParser"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.AnonRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"anon": "0/day"},
    "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.NamespaceVersioning",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "ALLOWED_VERSIONS": ["v9"],
    "NON_FIELD_ERRORS_KEY": "general",
    "DATETIME_INPUT_FORMATS": ["%Y"],
    "EXCEPTION_HANDLER": "builtins.print",
}
SPECTACULAR_SETTINGS = {"TITLE": "Host", "CAMELIZE_NAMES": True, "COMPONENT_NO_READ_ONLY_REQUIRED": True}
"""
HOST_URLS = """
from django.contrib import admin
from django.urls import include, path
urlpatterns = [path("admin/", admin.site.urls), path("qc/", include("workers.urls"))]
"""
IN_HOST = """
import django, json
django.setup()
from django.core.management import call_command
from django.test import Client
from drf_spectacular.generators import SchemaGenerator
from workers.platforms import audit, keys, models
call_command("migrate", verbosity=0)
_, key = keys.create(models.Platform.objects.create(slug="a"), "a", audit.Actor("a"))
client = Client(headers={"Authorization": f"Bearer {key}"})
post = lambda path, body: client.post(f"/qc/api/v1/{path}", json.dumps(body), "application/json")
answer = {"question": 1, "worker": 1, "label": 1, "submitted_at": "2026-01-01T00:00:00Z"}
print(json.dumps({
    "statuses": [
        post("projects", {"slug": "a", "name": "A"}).status_code,
        post("projects/a/answers/", [answer]).status_code,
        Client().get("/qc/api/v1/docs/").status_code,
    ],
    "details": post("projects/", []).json()["error"]["details"],
    "ours": Client().get("/qc/api/v1/schema/").json(),
    "theirs": SchemaGenerator().get_schema(public=True),
}))
"""


def test_the_schema_is_valid_openapi_and_is_built_without_warnings():
    reset_generator_stats()
    schema = document.__wrapped__()
    assert not GENERATOR_STATS
    validate_schema(schema)
    operations = [each for methods in schema["paths"].values() for each in methods.values()]
    assert len({each["operationId"] for each in operations if each["summary"]}) == len(operations)


def without_integer_sizes(schema):
    """They come from the database, and the host's is SQLite whichever these tests run on."""
    text = json.dumps(schema).replace(', "format": "int64"', "")
    return json.loads(text.replace(str(2**63 - 1), str(2**31 - 1)))


def test_a_hosts_own_api_and_ours_leave_each_other_alone(tmp_path):
    (tmp_path / "host.py").write_text(HOST)
    (tmp_path / "host_urls.py").write_text(HOST_URLS)
    variables = environment(tmp_path, DJANGO_SETTINGS_MODULE="host", PYTHONPATH=f"{ROOT}:{tmp_path}")
    ran = subprocess.run([sys.executable, "-c", IN_HOST], env=variables, capture_output=True, text=True)
    assert ran.stderr == ""
    seen = json.loads(ran.stdout)
    assert (seen["statuses"], seen["details"][0]["field"]) == ([201, 200, 200], "")
    paths = {f"/qc/api/v1{path}": operations for path, operations in document()["paths"].items()}
    assert without_integer_sizes(seen["ours"]) == without_integer_sizes(document() | {"paths": paths})
    assert (seen["theirs"]["info"]["title"], seen["theirs"]["paths"]) == ("Host", {})


def test_swagger_works_offline_under_the_content_security_policy(page, live_server, project):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(f"{live_server.url}/api/v1/docs/")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill(Api(project.platform).secret)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".close-modal").click()
    page.get_by_text("List the projects").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    page.locator(".live-responses-table").get_by_text('"words"', exact=True).wait_for()
    assert all(address.startswith((live_server.url, "data:")) for address in addresses)


@pytest.mark.django_db(transaction=True)
def test_schemathesis_finds_no_fault(live_server, platform, tmp_path):
    api = Api(platform)
    api.post("projects/", {"slug": "words", "name": "Words"})
    api.post("projects/words/questions/", [{"id": n, "options": ["x", "y"]} for n in range(30)])
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "--config-file",
        ROOT / "tests" / "schemathesis.toml",
        "run",
    ]
    command += [f"{live_server.url}/api/v1/schema/", "--header", f"Authorization: Bearer {api.secret}"]
    command += ["--seed=1", "--phases=fuzzing", "--max-examples=5"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
