"""Running the web server, the Celery workers and the schedule together."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from collections.abc import Callable
from http.client import HTTPConnection

from django.core.management import CommandError, call_command

HOST = "127.0.0.1"
GRACE_SECONDS = 10


def add_port(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")


def address(port: int) -> str:
    return f"http://{HOST}:{port}"


def listen(port: int) -> socket.socket:
    """Take the port first, so that a second server stops before it touches any data."""
    try:
        return socket.create_server((HOST, port), backlog=2048)
    except (OSError, OverflowError) as problem:
        raise CommandError(f"Cannot listen on port {port} ({problem}). Choose another with --port.") from None


def prepare() -> None:
    from crowdqc_site import celery, embedded_broker

    call_command("migrate", verbosity=0)
    if embedded_broker.is_used(celery.app):
        embedded_broker.prepare(celery.app, [celery.QUICK_QUEUE, celery.LONG_QUEUE])


def run(listener: socket.socket, ready: Callable[[], None]) -> None:
    """Keep the children running until interrupted. `ready` is called once the site answers."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())

    def start(command: list[str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-m", *command], pass_fds=[listener.fileno()], start_new_session=True
        )

    commands = _commands(listener)
    children = {name: start(command) for name, command in commands.items()}
    try:
        announced = False
        while not stopping.wait(1 if announced else 0.1):
            for name, child in children.items():
                if child.poll() is not None:
                    _signal_group(child, signal.SIGKILL)
                    print(
                        f"The {name} stopped with status {child.returncode}; restarting it.", file=sys.stderr
                    )
                    children[name] = start(commands[name])
            if not announced and _answers(listener):
                ready()
                announced = True
    finally:
        _stop(list(children.values()))


def _commands(listener: socket.socket) -> dict[str, list[str]]:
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
    processes = min(os.cpu_count() or 1, 4)
    web = [f"--bind=fd://{listener.fileno()}", f"--workers={processes}", "--threads=4", "--log-level=warning"]
    return {
        "web server": ["gunicorn", *web, "--preload", "--no-control-socket", "crowdqc_site.wsgi"],
        "worker for quick jobs": [*worker, "--concurrency=4", f"--queues={QUICK_QUEUE}"],
        "worker for long jobs": [*worker, "--concurrency=2", f"--queues={LONG_QUEUE}"],
        "schedule": [*celery, "beat", "--scheduler=celery.beat:Scheduler"],
    }


def _answers(listener: socket.socket) -> bool:
    connection = HTTPConnection(*listener.getsockname(), timeout=1)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while time.monotonic() < deadline and any(child.poll() is None for child in children):
        time.sleep(0.05)
    for child in children:
        _signal_group(child, signal.SIGKILL)  # A job cut short here is run again after the next start.
        child.wait()


def _signal_group(child: subprocess.Popen[bytes], number: int) -> None:
    try:
        os.killpg(child.pid, number)
    except ProcessLookupError:
        return
