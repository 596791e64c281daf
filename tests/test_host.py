import subprocess
import sys

from tests.sites import ROOT, environment


def test_the_apps_work_inside_somebody_elses_project(tmp_path):
    command = [sys.executable, "-m", "pytest", "-q", "--ds=tests.host.settings", "tests/host/journey.py"]
    result = subprocess.run(command, cwd=ROOT, env=environment(tmp_path), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert list(tmp_path.iterdir()) == [], "The stand-alone site's settings were loaded."
