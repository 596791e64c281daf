import csv
import subprocess
import sys
from io import StringIO
from pathlib import Path

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from tasks_moderation.management.commands.moderate import Command
from workers.formats.writing import write_csv


def moderate(*arguments):
    call_command(Command(), *map(str, arguments), stdout=(printed := StringIO()))
    return printed.getvalue()


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def folder(tmp_path):
    rng, labels = np.random.default_rng(0), ["improper", "proper", "proper"] * 25
    texts = [f"{rng.integers(10**15)} {'fake reviews' if x == 'improper' else 'tag birds'}" for x in labels]
    rows = [(n, "", f"{text} {rng.integers(10**15)}", labels[n]) for n, text in enumerate(texts)]
    write_csv(tmp_path / "postings.csv", ("id", "title", "instructions", "label"), rows)
    votes = [(n, worker, label) for n, label in enumerate([*labels, "proper"]) for worker in "abc"]
    write_csv(tmp_path / "votes.csv", ("posting", "worker", "label"), votes)
    return tmp_path


def test_a_trained_model_scores_a_file_and_replaces_its_own_output(folder):
    new = [("007", "fake reviews"), ("7", "tag birds"), ("=x", "tag birds, and your pass\u200bword")]
    write_csv(folder / "new.csv", ("id", "instructions"), new)
    for _ in range(2):
        said = moderate(
            "train", folder / "postings.csv", "--votes", folder / "votes.csv", "--model", folder / "m"
        )
        moderate("score", folder / "new.csv", "--model", folder / "m", "--out", folder / "out.csv")
    assert "Left out 3 votes" in said
    bad, good, hard = rows_of(folder / "out.csv")
    assert [row["id"] for row in (bad, good, hard)] == ["007", "7", "'=x"]
    assert float(bad["risk"]) > 0.5 > float(good["risk"])
    assert [row["decision"] for row in (bad, good, hard)] == ["review", "allow", "review"]
    assert (bad["reasons"], hard["reasons"]) == ('"fake reviews"', 'hard rule: "password"')


def test_evaluate_runs_the_three_experiments_for_both_recipes_and_splittings(folder):
    options = ("--votes", folder / "votes.csv", "--splits", 1, "--out", folder / "out.csv")
    said = moderate("evaluate", folder / "postings.csv", *options)
    assert all(
        title in said for title in ("1. Feature groups", "2. Merge strategies", "3. Expert labels saved")
    )
    merges = [row for row in rows_of(folder / "out.csv") if row["experiment"] == "merge strategies"]
    assert len(merges) == (9 + 1) * 2 * 2
    assert all(float(row["auc"]) > 0.9 for row in merges)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train postings.csv --model votes.csv", "votes.csv exists and is not an earlier result"),
        ("train postings.csv --model m --target-recall 95", "target recall must be"),
        ("score postings.csv --model votes.csv --out out.csv", "votes.csv: This is not a crowdqc model"),
        ("score postings.csv --model missing --out out.csv", "missing"),
        ("evaluate postings.csv --splits 0", "--splits must be"),
    ],
)
def test_bad_input_names_the_cause_and_changes_no_file(folder, monkeypatch, arguments, cause):
    monkeypatch.chdir(folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(CommandError, match=cause):
        moderate(*arguments.split())
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_program_trains_with_no_settings_or_database(folder):
    program = [sys.executable, Path(__file__).parents[3] / "manage.py", "moderate"]
    environment = {"CROWDQC_HOME": str(folder / "home")}
    subprocess.run(
        [*program, "train", "postings.csv", "--model", "m"], cwd=folder, env=environment, check=True
    )
    assert sorted(path.name for path in folder.iterdir()) == ["m", "postings.csv", "votes.csv"]
