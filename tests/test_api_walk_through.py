import re
import subprocess
import sys

from tests.sites import ROOT, RunningSite, environment


def test_the_walk_through_in_the_docs_prints_what_it_says(tmp_path):
    """A comment under a command is its output, with `...` for any text."""
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL))
    program = f"crowdqc() {{ '{sys.executable}' '{ROOT}/manage.py' \"$@\"; }}\n"
    with RunningSite("serve", tmp_path) as site:
        ran = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", program + script.replace("http://127.0.0.1:8000", site.url)],
            env=environment(tmp_path, no_proxy="127.0.0.1"),
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    printed = iter(ran.stdout.splitlines())
    for promised in re.findall(r"^# (.*)", script, re.MULTILINE):
        pattern = ".*".join(map(re.escape, promised.split("...")))
        assert any(re.fullmatch(pattern, line) for line in printed), f"{promised}\n{ran.stdout}"
