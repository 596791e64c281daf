"""The `crowdqc` program."""

import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, load_command_class

# These start without settings or apps: they work on files, or choose their own data folder first.
WITHOUT_SETTINGS = {
    "demo": "crowdqc_site",
    "screen": "workers.screening",
    "aggregate": "workers.screening",
    "simulate": "workers.hits",
    "moderate": "tasks_moderation",
}
NEED_A_DATABASE = {"apikey", "backup", "changepassword", "createsuperuser", "dumpdata", "loaddata", "shell"}

USAGE = """\
usage: crowdqc COMMAND [options]

On files:
  screen      give each worker a verdict, and write a report
  aggregate   merge answers into labels
  moderate    train, score and evaluate the posting classifier
  simulate    compare policies on a simulated crowd

The site:
  demo        try it on a simulated marketplace
  serve       run it on your own data
  apikey      make a key for the REST API
  backup      copy everything to one file, while the site runs
  restore     load a backup, on SQLite or PostgreSQL

`crowdqc COMMAND --help` explains one. `crowdqc help --commands` lists Django's as well."""


def main() -> None:
    try:
        _run()
    except ImproperlyConfigured as problem:
        sys.exit(f"crowdqc: {problem}")


def _run() -> None:
    argv = ["crowdqc", *sys.argv[1:]]
    command = argv[1] if len(argv) > 1 else "help"
    if command in ("help", "-h", "--help") and len(argv) <= 2:
        print(USAGE)
    elif command == "--version":
        from importlib.metadata import version

        print(version("crowdqc"))
    elif command in WITHOUT_SETTINGS:
        os.environ.pop("DJANGO_SETTINGS_MODULE", None)  # Django would import somebody else's on the way out.
        load_command_class(WITHOUT_SETTINGS[command], command).run_from_argv(argv)
    else:
        os.environ["DJANGO_SETTINGS_MODULE"] = "crowdqc_site.settings"
        django.setup()
        if command in NEED_A_DATABASE:
            _create_database()
        execute_from_command_line(argv)


def _create_database() -> None:
    from django.core.management import call_command
    from django.db import connection

    if "django_migrations" not in connection.introspection.table_names():
        call_command("migrate", verbosity=0)
