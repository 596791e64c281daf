"""Running the web server, the Celery workers and the schedule, together or apart."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from collections.abc import Callable, Collection
from contextlib import suppress
from http.client import HTTPConnection

from django.core.management import CommandError, call_command

LOOPBACK = "127.0.0.1"
PARTS = ("web", "quick", "long", "schedule")
GRACE_SECONDS = 8
MIGRATION_LOCK = 0x63726F77

Child = subprocess.Popen[bytes]


def add_port(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")


def address(listener: socket.socket) -> str:
    return "http://{}:{}".format(*_reachable(listener))


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    """Take the port first, so that a second server stops before it touches any data."""
    try:
        return socket.create_server((host, port), backlog=2048)
    except (OSError, OverflowError) as problem:
        raise CommandError(f"Cannot listen on port {port} ({problem}). Choose another with --port.") from None


def prepare() -> None:
    """Migrate, and make the embedded broker. Processes that start together take turns."""
    from django.db import OperationalError, connection

    from crowdqc_site import celery, embedded_broker

    try:
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    except OperationalError as problem:
        raise CommandError(f"Cannot open the database: {problem}") from None
    call_command("migrate", verbosity=0)
    connection.close()  # Which lets go of the lock.
    if embedded_broker.is_used(celery.app):
        embedded_broker.prepare(celery.app, celery.QUEUES)


def run(listener: socket.socket | None, ready: Callable[[], None], parts: Collection[str] = PARTS) -> None:
    """Keep the parts running until interrupted. `ready` is called once the site, if it is one, answers."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())

    children = {part: _start(part, listener) for part in parts}
    try:
        announced = False
        while not stopping.wait(0.5 if announced else 0.1):
            for part, child in children.items():
                if child.poll() is not None:
                    _bury(child)
                    print(f"The {part} process stopped ({child.returncode}); restarting it.", file=sys.stderr)
                    children[part] = _start(part, listener)
            if not announced and (listener is None or _answers(listener)):
                ready()
                announced = True
    finally:
        _stop(list(children.values()))


def _start(part: str, listener: socket.socket | None) -> Child:
    from crowdqc_site.celery import LONG_QUEUE, QUICK_QUEUE

    celery = ["celery", "--quiet", "-A", "crowdqc_site.celery"]
    worker = [
        *celery,
        "worker",
        "--pool=threads",
        "--without-gossip",
        "--without-mingle",
        "--without-heartbeat",
    ]
    sockets = [listener.fileno()] if listener and part == "web" else []
    processes = os.environ.get("WEB_CONCURRENCY") or min(os.cpu_count() or 1, 4) + 1
    web = [f"--workers={processes}", "--threads=3", "--preload", "--no-control-socket", "--log-level=warning"]
    command = {
        "web": ["gunicorn", *web, *(f"--bind=fd://{each}" for each in sockets), "crowdqc_site.wsgi"],
        "quick": [*worker, "--concurrency=8", f"--queues={QUICK_QUEUE}"],
        "long": [*worker, "--concurrency=2", f"--queues={LONG_QUEUE}"],
        "schedule": [*celery, "beat", "--scheduler=celery.beat:Scheduler"],
    }[part]
    return subprocess.Popen(
        [sys.executable, "-m", "crowdqc_site.child", *command],
        stdin=subprocess.PIPE,
        pass_fds=sockets,
        start_new_session=True,
    )


def _reachable(listener: socket.socket) -> tuple[str, int]:
    host, port = listener.getsockname()
    return LOOPBACK if host == "0.0.0.0" else host, port


def _answers(listener: socket.socket) -> bool:
    connection = HTTPConnection(*_reachable(listener), timeout=1)
    try:
        connection.request("GET", "/healthz", headers={"Host": "localhost"})
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


def _stop(children: list[Child]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while time.monotonic() < deadline and any(child.poll() is None for child in children):
        time.sleep(0.05)
    for child in children:
        _bury(child)  # A job cut short here is run again after the next start.


def _bury(child: Child) -> None:
    """End whatever is left of a child and its own children."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.communicate()
