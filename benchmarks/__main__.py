"""crowdqc against its targets and its peers: labels, screening, harder cheats, speed and scale.

    python -m benchmarks DATA [--peer PYTHON] [--only PART ...] [--out DIR]

DATA holds `tests/` and `labels/`. The tables are printed and written to DIR/results.md, with charts beside
it. The exit status is 1 if a target is missed. One whose peer is missing is reported as not measured.
"""

import argparse
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import TextIO

from benchmarks import (
    peer_labels,
    peers,
    rasch,
    screening,
    screening_cheats,
    screening_labels,
    screening_speed,
)
from benchmarks.screening import run_parts
from benchmarks.targets import Target, print_targets

PARTS = "labels", "screening", "cheats", "erm", "rasch", "speed", "scale"
NEED_DATA = {"labels", "screening", "cheats"}


class Both:
    """A stream that writes to two."""

    def __init__(self, *streams: TextIO) -> None:
        self._streams = streams

    def write(self, text: str) -> None:
        for each in self._streams:
            each.write(text)

    def flush(self) -> None:
        for each in self._streams:
            each.flush()


def measure(options: argparse.Namespace) -> list[Target]:
    data, out, crowd_kit = options.data, options.out, cache(lambda: peers.crowd_kit(options.peer))

    def labels() -> list[Target]:
        run_parts(screening_labels.PARTS, data, options.seeds or screening_labels.SEEDS)
        return peer_labels.compare(data, crowd_kit(), out)

    parts: dict[str, Callable[[], list[Target]]] = {
        "labels": labels,
        "screening": lambda: run_parts(screening.PARTS, data, options.seeds or screening.SEEDS),
        "cheats": lambda: run_parts(screening_cheats.PARTS, data, options.seeds or screening_cheats.SEEDS),
        "erm": lambda: rasch.report_agreement([each.parent for each in data.glob("tests/sat12/answers.csv")]),
        "rasch": rasch.report_speed,
        "speed": lambda: screening_speed.compare(options.answers, options.repeats, crowd_kit(), out),
        "scale": lambda: screening_speed.scale(options.answers, options.repeats),
    }
    return [target for name in options.only for target in parts[name]() or []]


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--peer", default=sys.executable, metavar="PYTHON", help="one that has crowd-kit")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--out", type=Path, default=Path("benchmark-results"), metavar="DIR")
    parser.add_argument("--seeds", type=int, help="fewer than each part's own make a quick, rough run")
    parser.add_argument(
        "--answers", type=int, default=1_000_000, help="for speed; scale takes ten times as many"
    )
    parser.add_argument("--repeats", type=int, default=3, help="of each timing")
    options = parser.parse_args()
    for kind in ("tests", "labels") if NEED_DATA.intersection(options.only) else ():
        if not any(options.data.glob(f"{kind}/*/answers.csv")):
            parser.error(f"{options.data / kind} has no folder with an answers.csv. See docs/benchmarks.md.")

    options.out.mkdir(parents=True, exist_ok=True)
    with (
        (options.out / "results.md").open("w", encoding="utf-8") as file,
        redirect_stdout(Both(sys.stdout, file)),
    ):
        targets = measure(options)
        print_targets(targets)
    print(f"\nWrote the tables and charts to {options.out}.")
    sys.exit(any(each.outcome == "missed" for each in targets))


if __name__ == "__main__":
    main()
