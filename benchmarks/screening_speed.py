"""Time and memory of screening and aggregation on simulated answers, against crowd-kit.

Each measurement runs in a process of its own. Only `screen` is given the gold. Memory is that process's peak.
`python -m benchmarks` runs it; run as a module, it is one of those processes.
"""

import json
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.charts import save_times
from benchmarks.datasets import print_table
from benchmarks.peers import Command
from benchmarks.rasch import ROOT
from benchmarks.targets import Target, at_least, at_most
from workers.formats.coding import Coded
from workers.simulation.crowds import ability_for, make_crowd
from workers.stats.aggregation import aggregate
from workers.stats.answers import Answers
from workers.stats.live import LiveAnswer, absorb, reconsider
from workers.stats.policy import Policy
from workers.stats.screening import screen

OPTIONS, VOTES, PER_WORKER = 4, 5, 100

_CHILD: Command = [sys.executable, "-m", "benchmarks.screening_speed"]
_PEER, _DAWID_SKENE = "crowd-kit, Dawid-Skene", "aggregate, Dawid-Skene"
_JOBS = {"screen": "screen", "aggregate": "default", _DAWID_SKENE: "dawid-skene"}
_STARTS = {"text": "From text ids", "integer": "From integer ids", "files": "File to file"}

_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""
"""A process's peak memory starts from its parent's, so each is started by this small one."""


@dataclass(frozen=True, order=True)
class Timing:
    elapsed: float
    cpu: float
    megabytes: float
    rounds: list[float]
    """The moment of each iteration, where they were counted."""

    @property
    def per_round(self) -> float:
        return float(np.median(np.diff(self.rounds)))

    def cells(self) -> list[str]:
        return [f"{self.elapsed:.1f} s", f"{self.cpu:.1f} s", f"{self.megabytes:,.0f} MB"]


def simulate(size: int) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Columns of text, and gold. A fifth of the workers cheat, and a tenth of the answers are to gold."""
    rng = np.random.default_rng(0)
    workers, questions, gold = size // PER_WORKER, size // VOTES, max(size // 1000, 20)
    truth, difficulty = rng.integers(OPTIONS, size=questions), rng.normal(0, 1.2, questions)
    asked, given = np.empty((2, workers, PER_WORKER), dtype=np.intp)
    for i, each in enumerate(
        make_crowd(rng, workers - workers // 5, workers // 5, ability=ability_for(0.72, OPTIONS))
    ):
        others = gold + rng.choice(questions - gold, PER_WORKER * 9 // 10, replace=False)
        asked[i] = np.append(rng.choice(gold, PER_WORKER // 10, replace=False), others)
        given[i] = each.answer(rng, truth[asked[i]], difficulty[asked[i]], OPTIONS)
    tasks = np.array([f"q{i}" for i in range(questions)], dtype=object)
    names, labels = (
        np.array([f"w{i}" for i in range(workers)], dtype=object),
        np.array(list("abcd"), dtype=object),
    )
    columns = {
        "task": tasks[asked.ravel()],
        "worker": names.repeat(PER_WORKER),
        "label": labels[given.ravel()],
    }
    return {name: each.tolist() for name, each in columns.items()}, dict(
        zip(tasks[:gold], labels[truth[:gold]], strict=True)
    )


def prepare(size: str, folder: str) -> None:
    columns, gold = simulate(int(size))
    Path(folder, "columns").write_bytes(pickle.dumps((columns, gold)))
    pl.DataFrame(columns).write_csv(Path(folder, "answers.csv"))
    pl.DataFrame({"task": list(gold), "label": list(gold.values())}).write_csv(Path(folder, "gold.csv"))


def measure(path: str, ids: str, job: str) -> None:
    (columns, gold), rounds = pickle.loads(Path(path).read_bytes()), []
    if ids == "integer":
        columns = {name: Coded.of(each) for name, each in columns.items()}
    wall, cpu = time.perf_counter(), time.process_time()
    answers = Answers.from_columns(*columns.values(), gold=gold if job == "screen" else None)
    if job == "screen":
        screen(answers)
    else:
        aggregate(answers, job, lambda share, step: rounds.append(time.perf_counter()))
    print(
        json.dumps([time.perf_counter() - wall, time.process_time() - cpu, rounds * (job == "dawid-skene")])
    )


def timed(command: Command, *, whole: bool = False) -> Timing:
    """Of the `whole` process, or of the part that it reports itself."""
    launched = [sys.executable, "-c", _LAUNCHER, *command]
    *said, last = subprocess.run(launched, check=True, stdout=subprocess.PIPE, cwd=ROOT).stdout.splitlines()
    elapsed, cpu, megabytes = map(float, last.split())
    elapsed, cpu, rounds = (elapsed, cpu, []) if whole else json.loads(said[-1])
    return Timing(elapsed, cpu, megabytes, rounds)


@contextmanager
def prepared(size: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*_CHILD, "prepare", str(size), folder], check=True, cwd=ROOT)
        yield Path(folder)


def compare(size: int, repeats: int, peer: Command | None, charts: Path) -> list[Target]:
    """The programs take turns, and each keeps its best time."""
    with prepared(size) as folder:
        commands = _commands(folder, peer)
        runs = [
            {key: timed(each, whole=key[0] == "files") for key, each in commands.items()}
            for _ in range(repeats)
        ]
    found = {key: min(run[key] for run in runs) for key in commands}
    rows = [
        [
            _STARTS[start],
            job,
            *each.cells(),
            f"{len(each.rounds)} of {1000 * each.per_round:.0f} ms" if each.rounds else "",
        ]
        for (start, job), each in found.items()
    ]
    print_table(f"{size:,} answers", ["Start", "Job", "Elapsed", "CPU", "Peak memory", "Iterations"], rows)
    panels = {
        name: {job: each.elapsed for (start, job), each in found.items() if start == wanted}
        for wanted, name in _STARTS.items()
    }
    save_times(charts / "speed", panels, f"Seconds for {size:,} answers")
    live()

    targets = []
    for start, name in _STARTS.items():
        theirs, how = found.get((start, _PEER)), name.lower()
        if start != "files":
            ratio = theirs and theirs.per_round / found[start, _DAWID_SKENE].per_round
            targets.append(
                at_least(f"A Dawid-Skene iteration against crowd-kit's, {how}", 10, ratio, "{:.1f}×")
            )
        for job, aim in ("aggregate", 3), ("screen", 1):
            ratio = theirs and theirs.elapsed / found[start, job].elapsed
            targets.append(
                at_least(f"Default `{job}` against crowd-kit's Dawid-Skene, {how}", aim, ratio, "{:.1f}×")
            )
    peak = max(found[start, "screen"].megabytes for start in _STARTS)
    return [*targets, at_most("Peak memory of `screen`", 1000, peak, "{:,.0f} MB")]


def _commands(folder: Path, peer: Command | None) -> dict[tuple[str, str], Command]:
    found: dict[tuple[str, str], Command] = {}
    for ids in "text", "integer":
        found |= {
            (ids, name): [*_CHILD, "measure", folder / "columns", ids, job] for name, job in _JOBS.items()
        }
        if peer:
            found[ids, _PEER] = [*peer, "memory", folder / "columns", ids]
    ours, answers = [sys.executable, ROOT / "manage.py"], folder / "answers.csv"
    found["files", "screen"] = [
        *ours,
        "screen",
        answers,
        "--gold",
        folder / "gold.csv",
        "--out",
        folder / "out",
    ]
    found["files", "aggregate"] = [*ours, "aggregate", answers, "--out", folder / "labels.csv"]
    if peer:
        found["files", _PEER] = [*peer, "files", answers, folder / "theirs.csv"]
    return found


def scale(size: int, repeats: int) -> list[Target]:
    """One run of ten times the answers, against the median of those just before and after it."""
    with prepared(size) as few, prepared(10 * size) as many:
        turns = [few] * repeats + [many] + [few] * repeats
        runs = [timed([*_CHILD, "measure", each / "columns", "text", "screen"]) for each in turns]
    large = runs.pop(repeats)
    small = sorted(runs)[repeats - 1]
    rows = [[f"{size:,}", *small.cells()], [f"{10 * size:,}", *large.cells()]]
    print_table("`screen` from text ids", ["Answers", "Elapsed", "CPU", "Peak memory"], rows)
    return [
        at_most("Time for ten times the answers", 12, large.elapsed / small.elapsed, "{:.1f}×"),
        at_most("Memory for ten times the answers", 12, large.megabytes / small.megabytes, "{:.1f}×"),
    ]


def live() -> None:
    """A submission of 20 answers, by a worker with a short history and with a long one."""
    columns, gold = simulate(20_000)
    answers = Answers.from_columns(*columns.values(), gold=gold)
    found, rng = screen(answers), np.random.default_rng(0)
    keys = {question: [answers.labels[label]] for question, label in answers.gold.tolist()}
    state, times = b"", []
    for _ in range(500):
        chosen = [
            *rng.choice(list(keys), 4, replace=False),
            *rng.choice(np.flatnonzero(~answers.is_gold), 16, replace=False),
        ]
        hit = [
            LiveAnswer(
                answers.questions[i],
                found.labels.label[i] or "a",
                found.questions.state[i],
                answers.labels,
                keys.get(i, ()),
            )
            for i in chosen
        ]
        start = time.process_time()
        state = absorb(found.population, Policy(), "w", state, hit).workers.state[0]
        times.append(1000 * (time.process_time() - start))
    first, last = np.median(times[:20]), np.median(times[-20:])
    print(f"\nabsorb: {first:.1f} ms at first, {last:.1f} ms after 10,000 answers")
    names, states, start = (
        list(found.workers.worker) * 50,
        list(found.workers.state) * 50,
        time.process_time(),
    )
    reconsider(names, states, found.population, Policy(exclude_above=0.99))
    print(f"reconsider: {1000 * (time.process_time() - start):.0f} ms for {len(names):,} workers")


if __name__ == "__main__":
    {"prepare": prepare, "measure": measure}[sys.argv[1]](*sys.argv[2:])
