import sqlite3
import time
from contextlib import closing

import requests

from benchmarks.services import parts
from tests import crowds
from tests.sites import RunningSite, crowdqc, eventually


def kill_during_the_screening(site):
    """Holding the database keeps the job from finishing first. Its heartbeat is aged to spare the wait."""
    running = "UPDATE crowdqc_platforms_job SET heartbeat_at = '2000-01-01' WHERE status = 'running'"
    with closing(sqlite3.connect(site.home / "crowdqc.sqlite3", timeout=60)) as database:
        for _ in range(30_000):
            with database:
                if database.execute(running).rowcount:
                    return parts(site)["long"].kill()
            time.sleep(0.002)
    raise AssertionError("The screening never started.")


def test_a_screening_whose_worker_is_killed_runs_again_and_publishes_once(tmp_path):
    api = requests.Session()
    key = crowdqc("apikey", "create", "ours", home=tmp_path).stdout.split()[-1]
    api.headers["Authorization"] = f"Bearer {key}"
    rows = zip(*crowds.columns(crowds.simulate(honest=240, cheats=60).answers), strict=True)
    answers = [dict(zip(("question", "worker", "label"), row, strict=True)) for row in rows]

    with RunningSite("serve", tmp_path) as site:
        project = f"{site.url}/api/v1/projects/words"
        api.post(f"{site.url}/api/v1/projects/", json={"slug": "words", "name": "Words"}).raise_for_status()
        api.post(f"{project}/answers/", json=answers).raise_for_status()
        kill_during_the_screening(site)
        workers = eventually(lambda: api.get(f"{project}/workers/?limit=1000").json()["results"])
        assert sum(each["answers"] for each in workers) == len(answers)
        assert len(api.get(f"{project}/screenings/").json()["results"]) == 1
        events = api.get(f"{site.url}/api/v1/events/?limit=1000").json()["results"]
        assert sorted(each["data"]["worker"] for each in events) == sorted(each["worker"] for each in workers)
    with closing(sqlite3.connect(tmp_path / "crowdqc.sqlite3")) as database:
        assert database.execute("SELECT attempts FROM crowdqc_platforms_job").fetchall() == [(2,)]
