"""64 simulated workers take and submit HITs of 20 questions in one project, while it is refitted.

python -m benchmarks.load [--database postgresql|sqlite] [--seconds N]
"""

import argparse
import sys
import time
from typing import Any

import numpy as np
import psutil
from django.utils import timezone

from benchmarks import services
from benchmarks.load_crowd import Crowd, print_table, unfinished_jobs
from tests.sites import eventually

WARM_UP_SECONDS = 5
REFIT_SECONDS = 15
WINDOW_SECONDS = 10
QUESTIONS_A_SECOND = 500


def cpu_seconds(pids: dict[str, int]) -> dict[str, float]:
    used = {name: services.cpu_seconds(pid) for name, pid in pids.items()}
    machine = psutil.cpu_times()
    everything = sum(machine[:8]) - machine.idle - machine.iowait
    return used | {"simulated workers": time.process_time(), "whole machine": everything}


def measure(crowd: Crowd, pids: dict[str, int], seconds: int) -> dict[str, Any]:
    with crowd.working(REFIT_SECONDS):
        time.sleep(WARM_UP_SECONDS)
        began, started, before = timezone.now(), time.monotonic(), cpu_seconds(pids)
        time.sleep(seconds)
        after, ended = cpu_seconds(pids), time.monotonic()
        refits = crowd.project.runs.filter(published_at__gte=began).count()
    calls = [call for call in crowd.calls if started <= call.ended < ended]
    submitted = [call for call in calls if call.answers]
    windows = np.histogram(
        [call.ended - started for call in submitted],
        range(0, seconds + 1, WINDOW_SECONDS),
        weights=[call.answers for call in submitted],
    )[0]
    figures: dict[str, Any] = {
        "Answers a second": round(sum(call.answers for call in submitted) / (ended - started)),
        f"In the slowest {WINDOW_SECONDS} seconds": round(windows.min() / WINDOW_SECONDS),
        "Refits published meanwhile": refits,
        "Errors": len(crowd.errors),
    }
    for kind in "take", "submit":
        waits = np.percentile([call.seconds for call in calls if call.kind == kind], [50, 99]) * 1000
        figures[f"To {kind} a HIT, median / 99th percentile, ms"] = "{:,.0f} / {:,.0f}".format(*waits)
    for name in before:
        figures[f"CPU per HIT, ms: {name}"] = f"{(after[name] - before[name]) / len(submitted) * 1000:.1f}"
    return figures | crowd.stored_against_acknowledged()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--database", choices=services.DATABASES, default="postgresql")
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with services.installation(options.database) as installed, installed.serve() as site:
        crowd = Crowd(site.port, QUESTIONS_A_SECOND * (options.seconds + WARM_UP_SECONDS))
        eventually(lambda: not unfinished_jobs(), 300)
        pids = {name: process.pid for name, process in services.parts(site).items()}
        pids |= {name: service.process.pid for name, service in installed.services.items()}
        figures = measure(crowd, pids, options.seconds)
    print_table(figures)
    sys.exit(bool(crowd.errors) or figures["Answers acknowledged"] != figures["Answers stored"])


if __name__ == "__main__":
    main()
