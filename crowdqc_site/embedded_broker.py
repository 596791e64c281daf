"""Celery's broker in a SQLite file, for a site without Redis."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from celery import Celery, signals

SCHEME = "sqla+sqlite:///"
POLL_SECONDS = 0.1


def is_used(app: Celery) -> bool:
    return app.conf.broker_url.startswith(SCHEME)


def install(app: Celery) -> None:
    app.conf.broker_transport_options = {"connect_args": {"timeout": 30}}

    @signals.worker_init.connect(weak=False)
    def poll_often(**kwargs: Any) -> None:
        from kombu.transport.sqlalchemy import Transport

        # As a transport option, this would be passed on to SQLAlchemy, which refuses it.
        Transport.polling_interval = POLL_SECONDS

    @app.task(name="crowdqc.purge_broker", shared=False)
    def purge() -> None:
        """The transport only marks a delivered message."""
        with closing(_connect(app)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")

    app.conf.beat_schedule["purge"] = {"task": "crowdqc.purge_broker", "schedule": 60}


def prepare(app: Celery, queues: Iterable[str]) -> None:
    """Make the file, its tables and its queues before several processes race to."""
    with closing(_connect(app)) as database:
        database.execute("PRAGMA journal_mode=WAL")
    with app.connection_for_write() as connection:
        for queue in queues:
            connection.default_channel.queue_declare(queue)


def _connect(app: Celery) -> sqlite3.Connection:
    return sqlite3.connect(app.conf.broker_url.removeprefix(SCHEME), timeout=30)
