import os
import signal
import subprocess

import pytest
import requests
from playwright.sync_api import expect

from tests import crowds
from tests.sites import RunningSite, crowdqc, eventually

SECRET = "a secret shared by every process of this test's site, and long enough"


def children(site):
    found = subprocess.run(["pgrep", "-P", str(site.process.pid)], capture_output=True, text=True)
    return set(map(int, found.stdout.split()))


def living_groups():
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True).stdout
    return {int(group) for group, state in map(str.split, listed.splitlines()) if "Z" not in state}


def ready(site):
    return requests.get(f"{site.url}/readyz", timeout=120).status_code == 200


def test_the_first_serve_leads_to_the_first_operator_and_then_closes_that_door(tmp_path, page):
    with RunningSite("serve", tmp_path / "new") as site:
        groups = children(site)
        page.goto(site.url)
        expect(page.get_by_text("There is no operator yet")).to_be_visible()
        assert page.goto(f"{site.url}/setup/{'0' * 32}/").status == 404

        page.goto(site.notes["Make the first operator"])
        page.get_by_label("Username").fill("first")
        page.get_by_label("Password", exact=True).fill("three unlikely words")
        page.get_by_label("Password confirmation").fill("three unlikely words")
        page.get_by_role("button", name="Make the account").click()
        expect(page.get_by_role("heading", name="Start with answers you already have")).to_be_visible()
        assert "/admin/login/" in requests.get(site.notes["Make the first operator"]).url
    assert not groups & living_groups()


def test_serve_restarts_its_children_and_leaves_none_even_when_killed(tmp_path):
    with RunningSite("serve", tmp_path) as site:
        first = children(site)
        for child in first:
            os.kill(child, signal.SIGKILL)
        eventually(lambda: len(children(site) - first) == len(first))
        eventually(lambda: ready(site))
        groups = first | children(site)
        site.process.kill()
        assert eventually(lambda: not groups & living_groups())


def test_processes_with_no_shared_disk_screen_a_project_together(tmp_path, postgres_url, redis_url):
    shared = {"DATABASE_URL": postgres_url, "REDIS_URL": redis_url, "CROWDQC_SECRET_KEY": SECRET}
    key = crowdqc("apikey", "create", "ours", home=tmp_path / "admin", **shared).stdout.split()[-1]
    api = requests.Session()
    api.headers["Authorization"] = f"Bearer {key}"
    rows = zip(*crowds.columns(crowds.simulate().answers), strict=True)
    answers = [dict(zip(("question", "worker", "label"), row, strict=True)) for row in rows]

    with RunningSite("serve", tmp_path / "web", "--only", "web", **shared) as web:
        project = f"{web.url}/api/v1/projects/words"
        api.post(f"{web.url}/api/v1/projects/", json={"slug": "words", "name": "Words"}).raise_for_status()
        api.post(f"{project}/answers/", json=answers).raise_for_status()
        assert not ready(web)
        with RunningSite("serve", tmp_path / "jobs", "--only", "quick", "long", "schedule", **shared):
            workers = eventually(lambda: api.get(f"{project}/workers/").json()["results"])
            assert sum(each["answers"] for each in workers) == len(answers)
            eventually(lambda: ready(web))
    assert [each for home in tmp_path.iterdir() for each in home.iterdir()] == []


def test_the_deployment_check_is_clean_behind_tls(tmp_path):
    result = crowdqc(
        "check", "--deploy", "--fail-level=WARNING", home=tmp_path, CROWDQC_URL="https://qc.example"
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "setting", [{"CROWDQC_URL": "qc.example"}, {"CROWDQC_KEEP_DAYS": "soon"}, {"CROWDQC_SECRET_KEY": "short"}]
)
def test_a_malformed_setting_stops_the_start_and_is_named(tmp_path, setting):
    result = crowdqc("serve", home=tmp_path, **setting)
    assert result.returncode == 1
    assert result.stderr.startswith(f"crowdqc: {next(iter(setting))} ")
