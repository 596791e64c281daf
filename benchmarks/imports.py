"""Time a large import from upload to stored, on a real site, while a worker keeps submitting HITs.

    python -m benchmarks.imports [--answers N] [--database-url postgres:///an_empty_database]

The answers are simulated. Memory is read from /proc, so this runs on Linux.
"""

import argparse
import os
import re
import secrets
import tempfile
import threading
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import django
import numpy as np
import polars as pl
import requests

from tests.sites import RunningSite

OVERLAP = 5
WORKERS = 5_000
LIVE_QUESTIONS = 2_000
POLL_SECONDS = 0.1


def write_answers(path: Path, size: int) -> None:
    """Five answers to a question, with times, in no order."""
    rng = np.random.default_rng(0)
    question = np.arange(size) // OVERLAP
    worker = (
        rng.integers(WORKERS, size=question[-1] + 1)[question] + np.arange(size) % OVERLAP * 997
    ) % WORKERS
    right = rng.random(size) < 0.75
    moments = pl.Series(1_700_000_000 + rng.integers(10**7, size=size))
    frame = pl.DataFrame(
        {
            "task": "question-" + pl.Series(question).cast(pl.String),
            "worker": "A" + pl.Series(10**12 + worker * 7919).cast(pl.String),
            "label": np.array(["cat", "dog", "bird", "fish"])[
                np.where(right, question, rng.integers(4, size=size)) % 4
            ],
            "seconds": rng.gamma(3, 3, size).round(1),
            "submitted_at": pl.from_epoch(moments).dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        }
    )
    frame[rng.permutation(size)].write_csv(path)


class Operator:
    """The admin's pages, used over HTTP."""

    def __init__(self, url: str, password: str) -> None:
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False
        self.get("/admin/login/")
        self.post("/admin/login/", {"username": "benchmark", "password": password, "next": "/admin/"})

    def get(self, path: str) -> requests.Response:
        return self.session.get(self.url + path)

    def post(self, path: str, data: dict[str, str], **more: Any) -> requests.Response:
        data = data | {"csrfmiddlewaretoken": self.session.cookies["csrftoken"]}
        reply = self.session.post(self.url + path, data, **more)
        reply.raise_for_status()
        return reply


def prepare(password: str) -> Any:
    """An operator, and a project with questions for the live worker."""
    from django.contrib.auth import get_user_model

    from workers.formats.question_rows import QuestionRow
    from workers.platforms.audit import Actor
    from workers.platforms.models import Platform
    from workers.projects import projects, questions

    get_user_model().objects.create_superuser("benchmark", password=password)
    actor = Actor("benchmark")
    project = projects.create(Platform.objects.create(name="Benchmark", slug="benchmark"), "Animals", actor)
    rows = [QuestionRow(f"live-{n}", "Which?", ("cat", "dog", "bird", "fish")) for n in range(LIVE_QUESTIONS)]
    questions.store(project, rows, actor)
    return project


def submit_until(stop: threading.Event, project: Any, waits: list[float]) -> None:
    """Take and submit a HIT four times a second, as a new worker each time, and time the submissions."""
    from workers.hits import assignments
    from workers.projects.models import Worker

    for number in count():
        worker = Worker.objects.create(platform_id=project.platform_id, external_id=f"live-{number}")
        assignment = assignments.request(project, worker).assignment
        replies = [assignments.Reply(each.external_id, "cat") for each in assignments.questions(assignment)]
        start = time.perf_counter()
        assignments.submit(assignment, replies)
        waits.append(time.perf_counter() - start)
        if stop.wait(0.25):
            return


def family(pid: int) -> list[int]:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(each for child in children for each in family(int(child)))]


def peak_megabytes(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_until(done: Callable[[], Any]) -> None:
    while not done():
        time.sleep(POLL_SECONDS)


def measure(site: RunningSite, path: Path, size: int) -> dict[str, str]:
    from workers.platforms.models import Job
    from workers.projects.admin import pages
    from workers.projects.imports import steps
    from workers.projects.models import Answer

    password = secrets.token_hex()
    project = prepare(password)
    operator = Operator(site.url, password)
    wait_until(lambda: not Job.objects.filter(finished_at=None).exists())
    stop, waits, peaks, seen = threading.Event(), [], [], set()
    worker = threading.Thread(target=submit_until, args=(stop, project, waits), daemon=True)
    worker.start()
    wait_until(lambda: len(waits) > 4 or not worker.is_alive())
    idle = waits[1:]
    processes = family(site.process.pid)
    cpu, start = sum(map(cpu_seconds, processes)), time.perf_counter()

    with path.open("rb") as file:
        operator.post(pages.url("upload", project), {}, files={"answers": file})
    previewed = time.perf_counter() - start
    upload = project.imports.get()
    operator.post(upload.get_absolute_url(), {"import": ""})

    def finished() -> bool:
        job = steps.latest_job(upload)
        seen.add(job.progress)
        if not job.is_finished:  # After that, the screening starts in the same process.
            peaks.append(max(map(peak_megabytes, processes)))
        return job.is_finished

    wait_until(finished)
    seconds, during = time.perf_counter() - start, waits[len(idle) + 1 :]
    cpu, peak = sum(map(cpu_seconds, processes)) - cpu, max(peaks)
    assert worker.is_alive(), "A submission failed."
    stop.set()
    upload.refresh_from_db()
    assert Answer.objects.of(project).filter(batch=upload.batch).count() == size
    return {
        "File": f"{size:,} answers, {path.stat().st_size / 2**20:.0f} MB",
        "Upload to preview": f"{previewed:.1f} s",
        "Upload to stored": f"{seconds:.1f} s",
        "CPU time of the site": f"{cpu:.1f} s",
        "Peak memory of the largest process": f"{peak:.0f} MB",
        "Progress updates seen": str(len(seen)),
        "Submissions meanwhile": str(len(during)),
        "Median submission, idle": f"{1000 * np.median(idle):.0f} ms",
        "Median submission, meanwhile": f"{1000 * np.median(during):.0f} ms",
        "Slowest submission, meanwhile": f"{1000 * max(during):.0f} ms",
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--answers", type=int, default=1_000_000)
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database; default: SQLite")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        path = Path(home, "answers.csv")
        write_answers(path, arguments.answers)
        settings = {"DATABASE_URL": arguments.database_url, "DJANGO_SETTINGS_MODULE": "crowdqc_site.settings"}
        os.environ.update(settings, CROWDQC_HOME=home)
        with RunningSite("serve", home, **settings) as site:
            django.setup()
            for name, value in measure(site, path, arguments.answers).items():
                print(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
