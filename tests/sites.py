"""The `crowdqc` program in processes of its own."""

import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def environment(home, **extra):
    inherited = {k: v for k, v in os.environ.items() if k != "DATABASE_URL" and not k.startswith("DJANGO_")}
    return inherited | {"CROWDQC_HOME": str(home)} | extra


def crowdqc(*arguments, home, **extra):
    command = [sys.executable, ROOT / "manage.py", *map(str, arguments)]
    return subprocess.run(
        command, env=environment(home, **extra), capture_output=True, text=True, timeout=300
    )


class RunningSite:
    """`serve` or `demo` on a free port. `notes` holds the "Name: value" lines that it printed."""

    def __init__(self, command, home, *arguments, **extra):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.home = f"http://127.0.0.1:{self.port}", home
        self.process = subprocess.Popen(
            [sys.executable, ROOT / "manage.py", command, "--port", str(self.port), *arguments],
            env=environment(home, **extra),
            cwd=ROOT,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.printed = ""

    def __enter__(self):
        for line in self.process.stdout:
            self.printed += line
            if "Ctrl-C" in line:
                self.notes = dict(re.findall(r"^  (\S[^:]*): +(.+)$", self.printed, re.MULTILINE))
                return self
        raise AssertionError(f"The site did not start:\n{self.printed}")

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def log_in(self, page, username="demo", password=None):
        page.goto(f"{self.url}/admin/")
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(password or self.notes["Password"])
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("navigation", name="Main").wait_for()


def eventually(check, seconds=120):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return result
