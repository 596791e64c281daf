"""Simulated workers who take and submit HITs through the API without a pause, and what they were told."""

import json
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from typing import Any, NamedTuple

import numpy as np

from workers.simulation.crowds import SimulatedWorker, make_crowd

HONEST, CHEATS = 54, 10
GOLD = 1_000
OPTIONS = ["cat", "dog", "bird", "fish"]
PROJECT = "projects/load/"
PAUSE_AFTER_ERROR = 0.5
PATIENCE_SECONDS = 120


class Call(NamedTuple):
    kind: str
    ended: float
    seconds: float
    answers: int


class Client:
    """One connection to the API. `http.client` takes a fifth of the time of `requests`."""

    def __init__(self, port: int, key: str) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
        self.headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def post(self, path: str, body: Any) -> Any:
        """The reply's body. Anything but a 200, 201 or 202 is an `HTTPException`."""
        try:
            self.connection.request("POST", f"/api/v1/{path}", json.dumps(body).encode(), self.headers)
            reply = self.connection.getresponse()
            content = reply.read()
            if reply.status not in (200, 201, 202):
                raise HTTPException(f"status {reply.status}")
        except (OSError, HTTPException):
            self.connection.close()
            raise
        return json.loads(content)

    def post_once(self, path: str, body: Any) -> Any:
        """`post`, without keeping the connection for a next call."""
        reply = self.post(path, body)
        self.connection.close()
        return reply


class Crowd:
    def __init__(self, port: int, questions: int) -> None:
        """Makes a platform and a project, with default settings and that many questions besides the gold."""
        from workers.platforms import audit, keys, models

        self.platform = models.Platform.objects.create(name="Load", slug="load")
        self.port, self.key = port, keys.create(self.platform, "load", audit.Actor("benchmark"))[1]
        rng = np.random.default_rng(0)
        self.workers = make_crowd(rng, HONEST, CHEATS, ability=1.2)
        self.truth = rng.integers(len(OPTIONS), size=GOLD + questions)
        self.difficulty = rng.normal(0, 1.2, GOLD + questions)
        hints = self.difficulty + rng.normal(0, 1.2, GOLD + questions)
        rows = [
            {"id": n, "text": f"What is in picture {n}?", "options": OPTIONS, "difficulty_hint": hint}
            | ({"gold": OPTIONS[self.truth[n]]} if n < GOLD else {})
            for n, hint in enumerate(hints.tolist())
        ]
        self.post("projects/", {"slug": "load", "name": "Load"})
        for start in range(0, len(rows), 50_000):
            self.post(PROJECT + "questions/", rows[start : start + 50_000])
        self.project = self.platform.projects.get()

        self.calls: list[Call] = []
        self.errors: list[str] = []
        self.acknowledged: list[tuple[str, str, str]] = []
        """The worker, question and label of each answer whose submission got a 200."""
        self._stopping = threading.Event()

    def post(self, path: str, body: Any) -> Any:
        return Client(self.port, self.key).post_once(path, body)

    @contextmanager
    def working(self, refit_seconds: float) -> Iterator[None]:
        """Work, and ask for a screening at that interval. At the end everyone hands in the HIT they hold."""
        threads = [threading.Thread(target=self._work, args=each) for each in enumerate(self.workers)]
        threads.append(threading.Thread(target=self._ask_for_refits, args=[refit_seconds]))
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            for thread in threads:
                thread.join()

    def stored_against_acknowledged(self) -> dict[str, int]:
        from workers.projects.models import Answer

        rows = Answer.objects.of(self.project).values_list(
            "worker__external_id", "question__external_id", "label"
        )
        stored, acknowledged = Counter(rows), Counter(self.acknowledged)
        return {
            "Answers acknowledged": acknowledged.total(),
            "Answers stored": stored.total(),
            "Lost": (acknowledged - stored).total(),
            "Doubled, or stored and never acknowledged": (stored - acknowledged).total(),
        }

    def _work(self, number: int, worker: SimulatedWorker) -> None:
        client, name, rng = Client(self.port, self.key), f"w{number}", np.random.default_rng(number)
        while not self._stopping.is_set():
            hit = self._insist(client, "take", PROJECT + "assignments/", {"worker": name})
            ids = [int(question["id"]) for question in hit["questions"]]
            chosen = worker.answer(rng, self.truth[ids], self.difficulty[ids], len(OPTIONS))
            answers = [
                {"question": str(question), "label": OPTIONS[option], "seconds": seconds}
                for question, option, seconds in zip(ids, chosen, rng.uniform(3, 9, len(ids)), strict=True)
            ]
            self._insist(client, "submit", f"assignments/{hit['id']}/submit/", {"answers": answers})
            self.acknowledged += [(name, each["question"], each["label"]) for each in answers]

    def _ask_for_refits(self, seconds: float) -> None:
        while not self._stopping.wait(seconds):
            self._insist(Client(self.port, self.key), "refit", PROJECT + "screenings/", {})

    def _insist(self, client: Client, kind: str, path: str, body: dict[str, Any]) -> Any:
        """Send the same request until it succeeds, as a platform would, noting each failure."""
        started = time.monotonic()
        while True:
            try:
                reply = client.post(path, body)
            except (OSError, HTTPException) as problem:
                self.errors.append(str(problem) if type(problem) is HTTPException else "connection lost")
                if time.monotonic() - started > PATIENCE_SECONDS:
                    raise
                time.sleep(PAUSE_AFTER_ERROR)
            else:
                now = time.monotonic()
                self.calls.append(Call(kind, now, now - started, len(body.get("answers", ()))))
                return reply


def unfinished_jobs() -> int:
    from workers.platforms.models import Job

    return Job.objects.filter(status__in=[Job.Status.QUEUED, Job.Status.RUNNING]).count()


def print_table(figures: dict[str, Any]) -> None:
    print("| Figure | Result |\n|---|--:|")
    for name, value in figures.items():
        print(f"| {name} | {f'{value:,}' if isinstance(value, int) else value} |")
