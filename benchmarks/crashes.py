"""Kill the site's processes, its Redis and its PostgreSQL at random, under the load of `benchmarks.load`.

python -m benchmarks.crashes [--database postgresql|sqlite] [--kills N] [--seed N]
"""

import argparse
import json
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

import psutil
from django.db import Error, connection
from django.db.models import F, Func, OuterRef, QuerySet, Subquery

from benchmarks import services
from benchmarks.load_crowd import GOLD, Crowd, print_table, unfinished_jobs
from tests.receivers import Receiver
from tests.sites import RunningSite, eventually

SECONDS_APART = 2, 8
REFIT_SECONDS = 3
READ_EVERY_SECONDS = 0.3
QUESTIONS_A_KILL = 1_200
RESUMED_WITHIN_SECONDS = 60


def victims(site: RunningSite, installed: services.Installation) -> dict[str, Callable[[], None]]:
    """Ways to kill. `serve` starts its own parts again; the benchmark restarts the services."""

    def part(name: str) -> psutil.Process:
        return eventually(lambda: services.parts(site).get(name))

    return {
        "a web process": lambda: services.kill([random.choice(eventually(lambda: part("web").children()))]),
        "the web server": lambda: services.kill(services.family(part("web").pid)),
        "the quick worker": lambda: services.kill([part("quick")]),
        "the long worker": lambda: services.kill([part("long")]),
        "the schedule": lambda: services.kill([part("schedule")]),
    } | {name: service.crash for name, service in installed.services.items()}


def total(rows: QuerySet[Any], function: str = "COUNT", field: str = "pk") -> Subquery:
    return Subquery(rows.order_by().values(total=Func(F(field), function=function)))


class Reader(threading.Thread):
    """Looks at the current run and at the running jobs, again and again."""

    def __init__(self, crowd: Crowd) -> None:
        super().__init__(daemon=True)
        self.crowd, self.stopping = crowd, threading.Event()
        self.looks = self.half_runs = 0
        self.heartbeats: dict[int, tuple[int, datetime]] = {}
        self.waits: list[float] = []
        """From a job's last sign of life to the first of its next attempt."""

    def run(self) -> None:
        while not self.stopping.wait(READ_EVERY_SECONDS):
            with suppress(Error):
                self.look_at_jobs()
                self.look_at_run()
                continue
            connection.close()

    def look_at_run(self) -> None:
        """In one query, a whole run has every question, and it and the verdicts count each answer once."""
        from workers.projects.models import Answer
        from workers.screening.models import Estimate

        project, estimates = self.crowd.project, Estimate.objects.filter(run=OuterRef("pk"))
        questions, *counts = project.runs.values_list(
            total(estimates),
            total(Answer.objects.filter(project=project)),
            total(estimates, "SUM", "answers"),
            total(project.verdicts.all(), "SUM", "answers"),
            F("answers") + F("live_answers"),
        ).get(current=True)
        self.looks += 1
        if questions != len(self.crowd.truth) or len({count or 0 for count in counts}) > 1:
            self.half_runs += 1
            print(f"Half a run: {questions} questions, and answers counted as {counts}.", file=sys.stderr)

    def look_at_jobs(self) -> None:
        started = self.crowd.platform.jobs.filter(attempts__gt=0)
        for pk, attempts, heartbeat in started.values_list("pk", "attempts", "heartbeat_at"):
            earlier, last = self.heartbeats.get(pk, (attempts, heartbeat))
            if attempts > earlier:
                self.waits.append((heartbeat - last).total_seconds())
            self.heartbeats[pk] = attempts, heartbeat


def repeats(crowd: Crowd) -> dict[str, int]:
    """Whatever a repeated request or job could have written twice."""
    from workers.platforms.models import Event
    from workers.screening.models import VerdictChange

    hits = sum(call.kind == "submit" for call in crowd.calls)
    events = Event.objects.filter(type="verdict.changed").count()
    return {
        "HITs stored, less those acknowledged": crowd.project.assignments.count() - hits,
        "Verdict events, less the changes of verdict": events - VerdictChange.objects.count(),
    }


def undelivered(receiver: Receiver) -> int:
    from workers.platforms.models import Event

    arrived = {json.loads(body)["sequence"] for _, body in receiver.requests}
    return Event.objects.filter(type="verdict.changed").exclude(position__in=arrived).count()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--database", choices=services.DATABASES, default="postgresql")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with services.installation(options.database) as installed, installed.serve() as site, Receiver() as hook:
        from workers.platforms import audit, webhooks

        crowd = Crowd(site.port, GOLD + QUESTIONS_A_KILL * options.kills)
        webhooks.create(crowd.platform, hook.url, audit.Actor("benchmark"), ["verdict.changed"])
        eventually(lambda: not unfinished_jobs(), 300)
        reader, ways = Reader(crowd), victims(site, installed)
        killed = rng.sample(list(ways) * -(-options.kills // len(ways)), options.kills)
        reader.start()
        with crowd.working(REFIT_SECONDS):
            for name in killed:
                time.sleep(rng.uniform(*SECONDS_APART))
                print(f"Killing {name}, after {len(crowd.acknowledged):,} answers.", flush=True)
                ways[name]()
        connection.close()
        with suppress(AssertionError):  # What is left is counted below.
            eventually(lambda: not (unfinished_jobs() or undelivered(hook)), 300)
        reader.stopping.set()
        reader.join()
        counts = crowd.stored_against_acknowledged()
        facts = {
            **{f"Kills of {name}": count for name, count in sorted(Counter(killed).items())},
            **{f"Requests sent again: {why}": count for why, count in Counter(crowd.errors).items()},
            **{name: counts.pop(name) for name in ("Answers acknowledged", "Answers stored")},
            "Screenings published": crowd.project.runs.exclude(published_at=None).count(),
            "Jobs run again": len(reader.waits),
            "Longest wait for that, s": round(max(reader.waits, default=0)),
            "Looks at the current run": reader.looks,
        }
        faults = {
            **counts,
            **repeats(crowd),
            "Looks that found half a run": reader.half_runs,
            "Jobs failed or unfinished": crowd.platform.jobs.exclude(status="done").count(),
            f"Jobs that waited over {RESUMED_WITHIN_SECONDS} s to run again": sum(
                wait > RESUMED_WITHIN_SECONDS for wait in reader.waits
            ),
            "Events that never reached the webhook": undelivered(hook),
        }
    print_table(facts | faults)
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
