"""The Rasch fit against R's eRm and psychotools: agreement and speed.

Needs Rscript with both packages (Debian: r-cran-erm, r-cran-psychotools).
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.datasets import print_table
from benchmarks.peers import has_r_package
from benchmarks.targets import Target, at_least, print_targets
from workers.formats.answers import read_answers
from workers.formats.writing import write_csv
from workers.stats.answers import Answers, Floats
from workers.stats.rasch import Responses, calibrate, estimate_abilities

ROOT = Path(__file__).resolve().parents[1]
Values = dict[str, Floats]


def simulate(workers: int, each: int, questions: int, *, forms: int | None = None) -> Responses:
    """Rasch answers. Each worker sees `each` questions: their own draw, or one of a few shared `forms`."""
    rng = np.random.default_rng([workers, each, questions])
    draws = np.array([rng.choice(questions, each, replace=False) for _ in range(forms or workers)])
    question = draws[np.arange(workers) % len(draws)].ravel()
    worker = np.repeat(np.arange(workers), each)
    margin = rng.normal(0.5, 1, workers)[worker] - rng.normal(0, 1, questions)[question]
    return Responses(worker, question, rng.logistic(margin) > 0, workers, questions)


def marks_of(responses: Responses) -> Floats:
    """The worker × question matrix that the peers need."""
    marks = np.full((responses.workers, responses.questions), np.nan)
    marks[responses.worker, responses.question] = responses.right
    return marks


def small_designs() -> dict[str, Responses]:
    extreme = simulate(50, 7, 7)
    extreme.right[extreme.question == 0] = True
    return {
        "complete, 40 × 8": simulate(40, 8, 8),
        "complete, 60 × 20": simulate(60, 20, 20),
        "four forms, 80 × 8 of 12": simulate(80, 8, 12, forms=4),
        "sparse, 60 × 6 of 10": simulate(60, 6, 10),
        "one question all right, 50 × 7": extreme,
    }


def peer_values(peer: str, responses: Responses) -> Values:
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "marks.csv"), marks_of(responses), fmt="%.0f", delimiter=",")
        subprocess.run(["Rscript", Path(__file__).with_name("rasch_peers.R"), peer, folder], check=True)
        values = defaultdict(list)
        for row in csv.DictReader(Path(folder, "values.csv").read_text().splitlines()):
            values[row["ind"]].append(float(row["values"]))
    return {name: np.array(column) for name, column in values.items()}


def own_values(responses: Responses) -> Values:
    calibration = calibrate(responses)
    return vars(estimate_abilities(responses, calibration.difficulty, calibration.span)) | {
        "difficulty": calibration.difficulty,
        "difficulty_se": calibration.difficulty_se,
        "question_infit": calibration.infit,
        "question_outfit": calibration.outfit,
    }


def median_seconds(work: Callable[[], object], clock: Callable[[], float], repeats: int = 5) -> float:
    def once() -> float:
        start = clock()
        work()
        return clock() - start

    return statistics.median(once() for _ in range(repeats))


def fit_seconds(responses: Responses, repeats: int = 5) -> float:
    return median_seconds(lambda: calibrate(responses), time.process_time, repeats)


def command_seconds(responses: Responses) -> float:
    """The CPU time of a default `crowdqc screen` on four options, start-up and report included."""
    wrong = np.random.default_rng(0).choice(list("bcd"), len(responses.right))
    labels = np.where(responses.right, "a", wrong)
    with tempfile.TemporaryDirectory() as folder:
        answers, gold = Path(folder, "answers.csv"), Path(folder, "gold.csv")
        rows = zip(responses.question.tolist(), responses.worker.tolist(), labels.tolist(), strict=True)
        write_csv(answers, ["question", "worker", "label"], rows)
        write_csv(gold, ["question", "label"], ((code, "a") for code in range(responses.questions)))
        arguments = ["screen", str(answers), "--gold", str(gold), "--out", folder]
        command = [sys.executable, str(ROOT / "manage.py"), *arguments]
        return median_seconds(
            lambda: subprocess.run(command, check=True, capture_output=True), lambda: sum(os.times()[2:4])
        )


def real_design(folder: Path) -> Responses:
    file = read_answers(folder / "answers.csv", gold=folder / "truth.csv")
    return Responses.from_answers(Answers.from_columns(**file.columns()))


def report_agreement(real: list[Path]) -> None:
    if not has_r_package("eRm"):
        return
    names, rows = ["difficulty", "ability", "difficulty_se", "ability_se", "infit", "outfit"], []
    designs = small_designs() | {"complete, 1,000 × 30": simulate(1000, 30, 30)}
    for design, responses in (designs | {folder.name: real_design(folder) for folder in real}).items():
        own, erm = own_values(responses), peer_values("eRm", responses)
        rows.append([design, *(f"{np.nanmax(np.abs(own[name] - erm[name])):.5f}" for name in names)])
    print_table("Largest absolute difference from eRm", ["Design", *names], rows)


def report_speed() -> list[Target]:
    rows, theirs, ours = [], {}, {}
    for peer, design in [("eRm", (150, 8, 20)), ("psychotools", (2000, 16, 100))]:
        responses = simulate(*design)
        ours[peer], compared = fit_seconds(responses), ["missing", ""]
        if has_r_package(peer):
            values = peer_values(peer, responses)
            theirs[peer] = values["seconds"][0]
            gap = np.nanmax(np.abs(calibrate(responses).difficulty - values["difficulty"]))
            compared = [f"{theirs[peer]:.1f} s", f"{gap:.5f}"]
        rows.append([_named(design), f"{ours[peer]:.4f} s", peer, *compared])
    print_table(
        "Rasch fit, CPU time", ["Design", "Our fit", "Peer", "Peer's fit", "Largest difference"], rows
    )
    whole = command_seconds(responses)
    print(f"\nWhole `crowdqc screen` on the last design: {whole:.2f} s")

    large = [(10_000, 10, 200), (100_000, 10, 200), (200, 5_000, 10_000)]
    rows = [
        [_named(each), f"{each[0] * each[1]:,}", f"{fit_seconds(simulate(*each), 1):.2f} s"] for each in large
    ]
    print_table("Rasch fit on larger designs", ["Design", "Answers", "Our fit"], rows)
    peer = theirs.get("psychotools")
    return [
        at_least("Rasch fit against psychotools", 200, peer and peer / ours["psychotools"], "{:,.0f}×"),
        at_least("Whole `crowdqc screen` against that fit alone", 10, peer and peer / whole, "{:.1f}×"),
    ]


def _named(design: tuple[int, int, int]) -> str:
    return "{:,} × {:,} of {:,}".format(*design)


def write_test_values(path: Path) -> None:
    """A row of marks is a worker's: 1 right, 0 wrong, and a dot for not answered."""
    cases = {}
    for design, responses in small_designs().items():
        marks = ["".join("." if np.isnan(x) else str(int(x)) for x in row) for row in marks_of(responses)]
        values = peer_values("eRm", responses)
        del values["seconds"]
        cases[design] = {"marks": marks} | {
            name: [None if np.isnan(x) else round(x, 5) for x in column.tolist()]
            for name, column in values.items()
        }
    path.write_text(
        json.dumps(cases, ensure_ascii=False).replace("], ", "],\n").replace("}, ", "},\n\n") + "\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test-values", type=Path, help="only write eRm's values for the tests to this file")
    parser.add_argument("real", type=Path, nargs="*", help="folders with answers.csv and truth.csv to add")
    arguments = parser.parse_args()
    if arguments.test_values:
        write_test_values(arguments.test_values)
    else:
        report_agreement(arguments.real)
        print_targets(report_speed())


if __name__ == "__main__":
    main()
