"""The default labels beside those of crowd-kit's methods, on real crowds with no gold."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.charts import save_gains
from benchmarks.datasets import Dataset, load_all, print_table
from benchmarks.peers import Command
from benchmarks.screening_labels import score
from benchmarks.targets import Target, at_least, at_most
from workers.stats.aggregation import aggregate


def compare(folder: Path, peer: Command | None, charts: Path) -> list[Target]:
    sets = load_all(folder / "labels")
    ours, majority = (
        np.array([score(aggregate(data.answers(), method), data.truth)[0] for data in sets])
        for method in ("default", "majority")
    )
    theirs = _peer_accuracies(sets, peer) if peer else {}
    best = np.max(list(theirs.values()), axis=0) if theirs else None
    table = {"crowdqc": ours} | {f"crowd-kit: {name}": each for name, each in theirs.items()}
    names = [data.name for data in sets]
    baseline = theirs.get("majority", majority)
    gains = {name: 100 * (each - baseline) for name, each in table.items() if "majority" not in name}
    save_gains(charts / "labels", names, gains, "Points of accuracy above majority vote")

    if best is not None:
        table["crowd-kit: best in hindsight"] = best
    values = np.column_stack(list(table.values()))
    rows = zip([*names, "mean"], [*values, values.mean(axis=0)], strict=True)
    print_table(
        "Accuracy beside crowd-kit",
        ["Set", *table],
        ([name, *(f"{x:.3f}" for x in row)] for name, row in rows),
    )
    lead = None if best is None else 100 * (ours - best).mean()
    return [
        at_least("Mean accuracy with no gold", 0.815, ours.mean(), "{:.3f}"),
        at_least("Lead over crowd-kit's best method per set", 0, lead, "{:.1f} points"),
        at_most("Worst loss to majority vote on a set", 3, 100 * (majority - ours).max(), "{:.1f} points"),
    ]


def _peer_accuracies(sets: list[Dataset], peer: Command) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{data.name}.csv") for data in sets]
        for data, path in zip(sets, paths, strict=True):
            data.rows.select("task", "worker", "label").write_csv(path)
        found = json.loads(
            subprocess.run([*peer, "labels", *paths], check=True, stdout=subprocess.PIPE).stdout
        )

    def accuracy(labels: dict[str, str], truth: dict[str, str]) -> float:
        return float(np.mean([label == truth[task] for task, label in labels.items() if task in truth]))

    return {
        method: np.array([accuracy(each[method], data.truth) for each, data in zip(found, sets, strict=True)])
        for method in found[0]
    }
