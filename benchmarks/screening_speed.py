"""Time and memory of screening and aggregation on simulated answers, against crowd-kit.

    python -m benchmarks.screening_speed [--answers N] [--peer PYTHON] [--only JOB ...]

PYTHON is an interpreter that has crowd-kit. Each measurement runs in a process of its own, and starts from
columns of text in memory. Only `screen` is given the gold. Memory is that process's peak.
"""

import argparse
import json
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from workers.simulation.crowds import ability_for, make_crowd
from workers.stats.aggregation import aggregate
from workers.stats.answers import Answers
from workers.stats.live import LiveAnswer, absorb, reconsider
from workers.stats.policy import Policy
from workers.stats.screening import screen

OPTIONS, VOTES, PER_WORKER = 4, 5, 100

JOBS = "screen", "default", "dawid-skene"

PEER = """
import json, pickle, resource, sys, time
import pandas
from crowdkit.aggregation import DawidSkene
frame = pandas.DataFrame(pickle.load(open(sys.argv[1], "rb"))[0])
if sys.argv[2] == "integer":
    frame = frame.apply(lambda column: pandas.factorize(column)[0])
wall, cpu, model = time.perf_counter(), time.process_time(), DawidSkene()
model.fit_predict(frame)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak, len(model.loss_history_)]))
"""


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


def prepare(size: int, path: Path) -> None:
    path.write_bytes(pickle.dumps(simulate(size)))


def measure(job: str, path: Path) -> None:
    (columns, gold), steps = pickle.loads(path.read_bytes()), []
    wall, cpu = time.perf_counter(), time.process_time()
    answers = Answers.from_columns(*columns.values(), gold=gold if job == "screen" else None)
    if job == "screen":
        screen(answers)
    else:
        aggregate(answers, job, lambda share, step: steps.append(step))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    rounds = len(steps) if job == "dawid-skene" else 0
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak, rounds]))


def report(name: str, *command: str | Path) -> None:
    wall, cpu, peak, rounds = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    each = f"{rounds} of {1000 * cpu / rounds:.0f} ms" if rounds else ""
    print(f"| {name} | {wall:.1f} s | {cpu:.1f} s | {peak / 1024:.0f} MB | {each} |", flush=True)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--answers", type=int, default=1_000_000)
    parser.add_argument("--peer")
    parser.add_argument("--only", choices=JOBS, nargs="+", default=JOBS)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return measure(arguments.measure[0], Path(arguments.measure[1]))
    print(f"| {arguments.answers:,} answers | Wall | CPU | Memory | Iterations |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        ours = Path(folder, "answers")
        # A child's peak memory starts from its parent's, so the parent stays small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(prepare, arguments.answers, ours).result()
        for job in arguments.only:
            name = job if job == "screen" else f"aggregate, {job}"
            report(name, sys.executable, "-m", "benchmarks.screening_speed", "--measure", job, ours)
        for ids in ("text", "integer") if arguments.peer else ():
            report(f"crowd-kit, Dawid-Skene, {ids} ids", arguments.peer, "-c", PEER, ours, ids)
    return live()


if __name__ == "__main__":
    main()
