import json
import os
import subprocess
import sys

import pytest

SMALL = ["--questions", "60", "--gold", "40", "--at-once", "4"]


@pytest.fixture
def crowdqc(tmp_path, request):
    def call(*arguments):
        environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        return subprocess.run(
            [sys.executable, request.config.rootpath / "manage.py", "simulate", *arguments],
            env=environment | {"CROWDQC_HOME": str(tmp_path / "home")},
            capture_output=True,
            text=True,
        )

    return call


def test_it_compares_three_set_ups_without_a_database(crowdqc, tmp_path):
    lines = crowdqc(*SMALL).stdout.splitlines()
    assert lines[3].split() == ["crowdqc", "conventional", "strong"]
    assert lines[4].startswith("Labels right")
    assert not list(tmp_path.iterdir())


def test_json_adds_up_the_runs_and_has_null_for_what_did_not_happen(crowdqc):
    outcomes = json.loads(crowdqc(*SMALL, "--runs", "2", "--cheats", "0", "--json").stdout)["outcomes"]
    assert outcomes["crowdqc"]["questions"] == 120
    assert outcomes["crowdqc"]["cheats_caught"] is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--cheats", "30"], "share of cheats must be from 0 to 1"), (["--runs", "0"], "--runs")],
)
def test_a_bad_option_is_named(crowdqc, arguments, cause):
    result = crowdqc(*arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
