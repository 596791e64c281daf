"""A PostgreSQL, a Redis and a site of a benchmark's own, in a temporary folder and on free loopback ports."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import django
import psutil

from tests.sites import RunningSite, eventually

DATABASES = ("postgresql", "sqlite")


def family(pid: int) -> list[psutil.Process]:
    """A process and its descendants."""
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def cpu_seconds(pid: int) -> float:
    """What a process and its descendants have used, those that have ended included."""
    total = 0.0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


class Service:
    stop_signal = signal.SIGTERM
    user: str | None = None

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def command(self) -> list[Any]:
        raise NotImplementedError

    def ping(self) -> list[Any]:
        raise NotImplementedError

    def start(self) -> None:
        def running() -> bool:
            # After a kill, PostgreSQL refuses to start until the last of its old processes has gone.
            if self.process.poll() is not None:
                self.process = self._spawn(self.command())
            return self._spawn(self.ping()).wait() == 0

        self.process = self._spawn(self.command())
        eventually(running)

    def crash(self) -> None:
        """Kill every one of its processes, and start it again."""
        self.process.send_signal(signal.SIGSTOP)  # So that it starts no more meanwhile.
        kill(family(self.process.pid))
        self.process.wait()
        self.start()

    def _spawn(self, command: list[Any]) -> subprocess.Popen[bytes]:
        with (self.folder / f"{type(self).__name__.lower()}.log").open("a") as log:
            arguments = list(map(str, command))
            return subprocess.Popen(arguments, cwd=self.folder, user=self.user, stdout=log, stderr=log)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(Service):
    """With its default settings, so every commit waits for the disk."""

    stop_signal = signal.SIGINT
    user = "postgres" if os.geteuid() == 0 else None  # It will not run as root.

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.programs = Path(shutil.which("initdb") or debian[-1]).resolve().parent
        if self.user:
            shutil.chown(folder, self.user)
        if not (folder / "postgres").exists():
            options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8"]
            self._spawn([self.programs / "initdb", "-D", "postgres", "--no-sync", *options]).wait()

    def command(self) -> list[Any]:
        return [self.programs / "postgres", "-D", "postgres", "-h", "127.0.0.1", "-p", self.port, "-k", ""]

    def ping(self) -> list[Any]:
        return [self.programs / "pg_isready", "-h", "127.0.0.1", "-p", self.port]


class Redis(Service):
    """It saves nothing, so a kill loses every message."""

    def command(self) -> list[Any]:
        return ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    def ping(self) -> list[Any]:
        return ["redis-cli", "-p", self.port, "ping"]


@dataclass(frozen=True)
class Installation:
    home: Path
    services: dict[str, Service]

    def serve(self, *arguments: str) -> RunningSite:
        return RunningSite("serve", self.home, *arguments, DATABASE_URL=os.environ["DATABASE_URL"])


@contextmanager
def installation(database: str, keep_in: Path | None = None) -> Iterator[Installation]:
    """PostgreSQL with Redis, or SQLite with the embedded broker. Sets this process's Django up for it."""
    with ExitStack() as stack:
        folder = (keep_in or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        services: dict[str, Service] = {}
        os.environ.update(
            DATABASE_URL="",
            REDIS_URL="",
            CROWDQC_URL="",
            CROWDQC_HOME=str(folder / "home"),
            CROWDQC_SECRET_KEY=secrets.token_hex(32),
            CROWDQC_WEBHOOKS_ALLOW_PRIVATE="true",
            DJANGO_SETTINGS_MODULE="crowdqc_site.settings",
        )
        if database == "postgresql":
            postgres, redis = stack.enter_context(Postgres(folder)), stack.enter_context(Redis(folder))
            services = {"PostgreSQL": postgres, "Redis": redis}
            os.environ.update(DATABASE_URL=postgres.url, REDIS_URL=f"redis://127.0.0.1:{redis.port}/0")
        django.setup()
        from crowdqc_site import serving

        serving.prepare()
        yield Installation(folder / "home", services)


def parts(site: RunningSite) -> dict[str, psutil.Process]:
    """The processes that `serve` is running just now, by the names that `--only` takes."""
    marks = {
        "gunicorn": "web",
        "--queues=crowdqc": "quick",
        "--queues=crowdqc_long": "long",
        "beat": "schedule",
    }
    found = {}
    for child in psutil.Process(site.process.pid).children():
        with suppress(psutil.NoSuchProcess):
            found |= {marks[word]: child for word in child.cmdline() if word in marks}
    return found
