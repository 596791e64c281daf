import csv
import io
import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from workers.formats.writing import write_csv
from workers.simulation.crowds import make_crowd, simulate_project
from workers.stats.policy import METHODS, Policy
from workers.stats.screening import screen

PROGRAM = [sys.executable, Path(__file__).parents[4] / "manage.py"]
RESULTS = {"workers.csv", "questions.csv", "labels.csv", "report.html"}
SCREEN = ["screen", "answers.csv", "--gold", "gold.csv"]


@pytest.fixture(autouse=True)
def answers(tmp_path, monkeypatch):
    """A simulated project, saved as answers.csv and gold.csv in the working folder."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    coded = simulate_project(rng, make_crowd(rng, 24, 6), 30).answers
    rows = zip(coded.question, coded.worker, coded.label, strict=True)
    named = [(coded.questions[q], coded.workers[w], coded.labels[x]) for q, w, x in rows]
    write_csv("answers.csv", ["task", "worker", "label"], named)
    write_csv("gold.csv", ["task", "label"], [(coded.questions[q], coded.labels[x]) for q, x in coded.gold])
    return coded


def run(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def rows_of(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text(encoding="utf-8"))))


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_screen_writes_the_agreed_files_and_columns():
    run(*SCREEN, "--out", "new/out")
    assert {path.name for path in Path("new/out").iterdir()} == RESULTS
    assert list(rows_of("new/out/workers.csv")[0])[:15] == [
        *["worker", "verdict", "reason", "flags", "ability", "ability_se", "p_fraud"],
        *["answers", "gold_answers", "gold_accuracy", "mixture", "gold", "skill-adapted", "entropy", "rasch"],
    ]
    assert (
        ",".join(rows_of("new/out/questions.csv")[0])
        == "question,gold,difficulty,difficulty_se,answers,flags"
    )
    assert ",".join(rows_of("new/out/labels.csv")[0]) == "question,label,confidence,answers,tie"


@pytest.mark.parametrize("method", METHODS)
def test_screen_writes_the_librarys_results_at_full_precision(answers, method):
    run(*SCREEN, "--out", "out", "--method", method, "--required-accuracy", "60%", "--exclude-above", "0.95")
    expected, rows = screen(answers, Policy(method, 0.6, 0.95)).workers, rows_of("out/workers.csv")
    assert [row["verdict"] for row in rows] == [row[method] for row in rows] == list(expected.verdict)
    assert [float(row["p_fraud"]) for row in rows] == expected.p_fraud.tolist()
    assert [float(row["ability"]) for row in rows] == expected.ability.tolist()


def test_the_summary_says_what_was_read_skipped_and_repeated():
    Path("answers.csv").write_text("task,worker,label\nt,a,x\nt,a,x\nt,b,\nt,c,y\n")
    summary = run("screen", "answers.csv", "--out", "out")
    for words in [
        "2 answers by 2 workers",
        "Skipped 1",
        "1 repeated answer",
        "0 of 2 workers cleared",
        "Attention:",
    ]:
        assert words in summary


@pytest.mark.parametrize("command", ["screen", "aggregate"])
def test_bad_input_names_the_file_and_row_and_writes_nothing(command):
    Path("answers.csv").write_text("task,worker,label\nt,a,x\nt,,y\n")
    before = everything()
    with pytest.raises(CommandError, match=r"(?si)answers\.csv.*row 3.*worker"):
        run(command, "answers.csv", "--out", "new/out")
    assert everything() == before


def test_a_control_character_in_an_id_never_reaches_the_terminal():
    Path("answers.csv").write_text("task,worker,label\nq\x1b[2J,a,x\nr,b,x\n")
    Path("gold.csv").write_text("task,label\nq\x1b[2J,x\nr,x\n")
    summary = run(*SCREEN, "--out", "out")
    assert "[2J" in summary
    assert "\x1b" not in summary


def test_a_confirmed_key_is_no_longer_suspect():
    rows = [(f"q{q}", f"w{w}", "xy"[q % 2]) for q in range(10) for w in range(40)]
    write_csv("answers.csv", ["task", "worker", "label"], rows)
    write_csv("gold.csv", ["task", "label"], [("q0", "y"), *((f"q{q}", "xy"[q % 2]) for q in range(1, 8))])
    assert "1 suspect_key" in run(*SCREEN, "--out", "out")
    assert "suspect_key" not in run(*SCREEN, "--out", "out", "--confirm-key", "q0")
    with pytest.raises(CommandError, match="needs a gold question, not 'q9'"):
        run(*SCREEN, "--out", "out", "--confirm-key", "q9")


def test_an_impossible_threshold_is_refused():
    with pytest.raises(CommandError, match="required accuracy must be above 0 and at most 1"):
        run(*SCREEN, "--out", "out", "--required-accuracy", "70")


def test_a_second_run_replaces_the_first_and_leaves_other_files_alone():
    run(*SCREEN, "--out", ".")
    first = everything()
    run(*SCREEN, "--out", ".", "--method", "gold")
    changed = {path.name for path, content in everything().items() if content != first[path]}
    assert {"workers.csv", "report.html"} <= changed <= RESULTS


@pytest.mark.parametrize("name", sorted(RESULTS))
def test_screen_refuses_to_replace_somebody_elses_file(name):
    Path(name).write_text("worker,notes\n")
    before = everything()
    with pytest.raises(CommandError, match=f"{name} exists and is not an earlier result"):
        run(*SCREEN, "--out", ".")
    assert everything() == before


def test_earlier_labels_used_as_gold_are_not_replaced():
    run(*SCREEN, "--out", "out")
    with pytest.raises(CommandError, match="is an input"):
        run("screen", "answers.csv", "--gold", "out/labels.csv", "--out", "out")


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("link.csv", "is an input"),
        ("gold.csv", "not an earlier result"),
        (".", "is a folder"),
        ("gold.csv/x", "not a folder"),
    ],
)
def test_aggregate_refuses_a_place_that_is_not_its_own(out, cause):
    Path("link.csv").symlink_to("answers.csv")
    before = everything()
    with pytest.raises(CommandError, match=cause):
        run("aggregate", "answers.csv", "--out", out)
    assert everything() == before


def test_aggregate_gives_screens_labels_and_replaces_its_own_output():
    run(*SCREEN, "--out", "out")
    run("aggregate", "answers.csv", "--method", "majority", "--out", "labels.csv")
    assert "Wrote 30 labels" in run("aggregate", "answers.csv", "--gold", "gold.csv", "--out", "labels.csv")
    assert rows_of("labels.csv") == rows_of("out/labels.csv")


def test_a_platforms_rejections_are_reviewed_and_an_outdated_list_is_removed():
    header = ["HITId", "AssignmentId", "WorkerId", "AssignmentStatus", "Answer.label"]
    export = [
        (
            row["task"],
            number,
            row["worker"],
            "Rejected" if row["worker"] in ("w01", "w28") else "Approved",
            row["label"],
        )
        for number, row in enumerate(rows_of("answers.csv"))
    ]
    write_csv("batch.csv", header, export)
    summary = run("screen", "batch.csv", "--gold", "gold.csv", "--out", "out")
    assert "1 cleared, 0 undecided, 1 confirmed" in summary
    assert [(row["worker"], row["invite_back"]) for row in rows_of("out/banned.csv")] == [
        ("w01", "true"),
        ("w28", "false"),
    ]
    assert "Invite them back" in Path("out/report.html").read_text(encoding="utf-8")
    run(*SCREEN, "--out", "out")
    assert not Path("out/banned.csv").exists()


def test_the_program_needs_no_settings_and_keeps_a_piped_table_clean():
    environment = os.environ | {"CROWDQC_HOME": "home", "DJANGO_SETTINGS_MODULE": ""}
    done = subprocess.run(
        [*PROGRAM, "aggregate", "answers.csv", "--out", "/dev/stdout"],
        capture_output=True,
        text=True,
        env=environment,
    )
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 31)
    assert done.stderr.startswith("Read 900 rows")
    assert not Path("home").exists()


def test_the_program_exits_with_an_error_and_no_traceback_on_a_missing_file():
    done = subprocess.run([*PROGRAM, "screen", "absent.csv", "--out", "out"], capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "absent.csv" in done.stderr


def test_a_terminal_sees_progress():
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    shown = b""
    with subprocess.Popen([*PROGRAM, *SCREEN, "--out", "out"], stdout=subprocess.DEVNULL, stderr=terminal):
        os.close(terminal)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert b"Reading" in shown
    assert b" 90% " in shown
