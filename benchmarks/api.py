"""Time the REST API's endpoints over HTTP on `crowdqc serve`, in a small project and a large one.

    python -m benchmarks.api [--answers N] [--database-url postgres:///an_empty_database] [--home DIR]

The crowd is simulated: ten answers a worker, five a question, one question in twenty gold.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import django
import numpy as np
import requests

from tests.receivers import Receiver
from tests.sites import RunningSite, crowdqc

OPTIONS = ["cat", "dog", "bird", "fish"]
SMALL = 1_000
ROWS_A_CALL = 100_000
REPEATS = 15
SUSTAINED_SECONDS = 10
WEBHOOK_EVENTS = 5_000

Call = Callable[[], Any]


class Api:
    def __init__(self, url: str, key: str) -> None:
        self.root, self.session = f"{url}/api/v1/", requests.Session()
        self.session.headers["Authorization"] = f"Bearer {key}"

    def __call__(self, path: str, body: Any = None, method: str = "") -> Any:
        address = path if path.startswith("http") else self.root + path
        reply = self.session.request(method or ("GET" if body is None else "POST"), address, json=body)
        reply.raise_for_status()
        return reply.json() if reply.content else None

    def screen(self, project: str) -> None:
        job = self(project + "screenings/", {})
        while (job := self(f"jobs/{job['id']}/"))["status"] != "done":
            if job["status"] == "failed":
                raise RuntimeError(job["error"])
            time.sleep(0.2)


def seconds(call: Call, *arguments: Any) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def crowd(size: int) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    rng = np.random.default_rng(0)
    questions = [
        {"id": f"q{n}", "text": f"What is in picture {n}?", "options": OPTIONS, "group": f"g{n % 50}"}
        | ({"gold": OPTIONS[n % 4]} if n % 20 == 0 else {})
        for n in range(size // 5)
    ]
    question, workers = np.arange(size) // 5, size // 10
    worker = (rng.integers(workers, size=len(questions))[question] + np.arange(size) % 5 * 7) % workers
    knows = rng.random(size) < np.where(worker % 5, 0.75, 0)
    label = np.where(knows, question, rng.integers(4, size=size)) % 4
    answers = [
        {"question": f"q{q}", "worker": f"w{w}", "label": OPTIONS[chosen], "seconds": 4.5}
        for q, w, chosen in zip(question.tolist(), worker.tolist(), label.tolist(), strict=True)
    ]
    return questions, answers


def load(api: Api, slug: str, size: int) -> str:
    project = f"projects/{slug}/"
    api("projects/", {"slug": slug, "name": slug})
    for name, rows in zip(("questions", "answers"), crowd(size), strict=True):
        parts = [rows[start : start + ROWS_A_CALL] for start in range(0, len(rows), ROWS_A_CALL)]
        taken = sum(seconds(api, f"{project}{name}/", part) for part in parts)
        print(f"Sent {len(rows):,} {name} in {taken:.2f} s: {len(rows) / taken:,.0f} a second.", flush=True)
    print(f"Screened in {seconds(api.screen, project):.1f} s more.", flush=True)
    return project


def walk(api: Api, address: str) -> list[float]:
    """The time of every page of a list."""
    times = []
    while address:
        started = time.perf_counter()
        address = api(address)["next"]
        times.append(time.perf_counter() - started)
    return times


def reads(api: Api, project: str) -> Iterator[tuple[str, list[float]]]:
    for path in ["workers/", "questions/", "labels/", "answers/"]:
        yield f"`GET {path}`, every page of 1,000", walk(api, f"{project}{path}?limit=1000")
    yield "`GET events/`, every page of 1,000", walk(api, "events/?limit=1000")
    for path in [
        *("", "workers/", "workers/?verdict=probation", "workers/?enforced=true", "workers/?flag=sleeper"),
        *("workers/w7/", "questions/", "questions/?gold=true", "questions/?group=none", "labels/"),
        *("questions/?flag=none", "labels/?tie=true", "labels/?finished=false", "labels/?question=q7"),
        *("answers/", "answers/?worker=w7", "answers/?question=q7", "screenings/"),
    ]:
        yield f"`GET {path or 'projects/{slug}/'}`", [seconds(api, project + path) for _ in range(REPEATS)]
    for path in ["projects/", "events/?cursor=end", "events/?type=appeal.decided"]:
        yield f"`GET {path}`", [seconds(api, path) for _ in range(REPEATS)]


def writes(api: Api, project: str) -> Iterator[tuple[str, list[float]]]:
    """Live work comes first: the calls after it start screenings, which then share the machine."""
    new = [f"new{n}" for n in range(REPEATS)]
    hits: list[Any] = []
    appeals: list[Any] = []

    def each(call: Callable[[Any], Any], over: list[Any] = new) -> list[float]:
        return [seconds(call, item) for item in over]

    def post(path: str, body: Callable[[str], Any]) -> tuple[str, list[float]]:
        return f"`POST {path}`", each(lambda name: api(project + path, body(name)))

    def submit(hit: Any) -> None:
        answers = [{"question": question["id"], "label": "cat"} for question in hit["questions"]]
        api(f"assignments/{hit['id']}/submit/", {"answers": answers})

    def appeal(name: str) -> None:
        appeals.append(api(project + "appeals/", {"worker": name, "message": "Why?"}))

    yield post("advice/", lambda _: {"worker": "w7", "questions": [f"q{n}" for n in range(100)]})
    yield "`POST worker-links/`", each(lambda name: api("worker-links/", {"worker": name}))
    yield "`DELETE worker-links/{id}/`", each(lambda name: api(f"worker-links/{name}/", method="DELETE"))
    yield (
        "`POST assignments/`",
        each(lambda name: hits.append(api(project + "assignments/", {"worker": name}))),
    )
    hits = list(filter(None, hits))
    yield "`GET assignments/{id}/`", each(lambda hit: api(f"assignments/{hit['id']}/"), hits)
    yield "`POST submit/`", each(submit, hits)
    yield "`GET assignments/`", each(lambda _: api(project + "assignments/"))
    yield post("redirections/", lambda name: {"workers": [name]})
    yield "`POST appeals/`", each(appeal)
    yield "`GET appeals/`", each(lambda _: api("appeals/"))
    answer = {"status": "rejected", "response": "No."}
    yield "`POST decision/`", each(lambda one: api(f"appeals/{one['id']}/decision/", answer), appeals)
    yield post("redirections/lift/", lambda name: {"workers": [name]})
    yield "`PATCH projects/{slug}/`", each(lambda name: api(project, {"name": name}, "PATCH"))
    yield post(
        "answers/",
        lambda name: [{"question": f"q{n}", "worker": name + "a", "label": "cat"} for n in range(20)],
    )
    yield post("questions/", lambda name: [{"id": f"{name}-{n}", "options": OPTIONS} for n in range(20)])
    yield post("gold/", lambda name: [{"question": f"{name}-0", "gold": "cat"}])
    yield post(
        "decisions/",
        lambda name: {"action": "override", "workers": [name], "verdict": "retain", "reason": "Known."},
    )
    yield post("screenings/", lambda _: {})
    job = api(project + "screenings/", {})
    yield "`GET jobs/{id}/`", each(lambda _: api(f"jobs/{job['id']}/"))


def sustained(api: Api, project: str, size: int) -> float:
    """Answers a second from one client that sends `size` a call, with the screenings that they start."""
    started = time.perf_counter()
    for call in count(1):
        rows = [{"question": f"q{n}", "worker": f"s{size}-{call}", "label": "dog"} for n in range(size)]
        api(project + "answers/", rows)
        if (taken := time.perf_counter() - started) > SUSTAINED_SECONDS:
            break
    return call * size / taken


def webhook_rate() -> float:
    django.setup()
    from workers.platforms import audit, events, models, webhooks

    platform = models.Platform.objects.create(name="Webhooks", slug="webhooks")
    with Receiver() as receiver:
        webhooks.create(platform, receiver.url, audit.Actor("benchmark"))
        events.emit(platform.pk, "verdict.changed", *({"worker": n} for n in range(WEBHOOK_EVENTS)))
        while not receiver.requests:
            time.sleep(0.01)
        started = time.perf_counter()
        while len(receiver.requests) < WEBHOOK_EVENTS:
            time.sleep(0.01)
        return WEBHOOK_EVENTS / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--answers", type=int, default=1_000_000, help="in the large project")
    parser.add_argument("--database-url", default="")
    parser.add_argument("--home", type=Path, help="a new folder in which to leave the site's data")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = options.home or temporary
        variables = {"DATABASE_URL": options.database_url, "CROWDQC_WEBHOOKS_ALLOW_PRIVATE": "true"}
        os.environ.update(variables, CROWDQC_HOME=str(home), DJANGO_SETTINGS_MODULE="crowdqc_site.settings")
        table: dict[str, list[str]] = {}
        with RunningSite("serve", home, **variables) as site:
            print(f"One webhook on loopback: {webhook_rate():,.0f} events a second.", flush=True)
            for slug, size in (("small", SMALL), ("large", options.answers)):
                api = Api(
                    site.url, crowdqc("apikey", "create", slug, home=home, **variables).stdout.split()[-1]
                )
                project = load(api, slug, size)
                for name, times in (*reads(api, project), *writes(api, project)):
                    cell = f"{statistics.median(times) * 1000:.0f} / {max(times) * 1000:.0f}"
                    table.setdefault(name, []).append(cell)
                for rows in (1, 20, 100):
                    print(
                        f"{rows} a call: {sustained(api, project, rows):,.0f} answers a second.", flush=True
                    )
    print(f"\n| Median / slowest, ms | {SMALL:,} answers | {options.answers:,} answers |\n|---|--:|--:|")
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
