"""The `crowdqc` program."""

import os
import sys

from django.core.management import execute_from_command_line, load_command_class

# These work on files, so they start without settings, apps or a database.
FILE_COMMANDS = {
    "screen": "workers.screening",
    "aggregate": "workers.screening",
    "simulate": "workers.hits",
    "moderate": "tasks_moderation",
}
NEED_A_DATABASE = {"apikey", "changepassword", "createsuperuser", "dumpdata", "loaddata", "shell"}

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

`crowdqc COMMAND --help` explains one. `crowdqc help --commands` lists Django's as well."""


def main() -> None:
    argv = ["crowdqc", *sys.argv[1:]]
    command = argv[1] if len(argv) > 1 else "help"
    if command in ("help", "-h", "--help") and len(argv) <= 2:
        print(USAGE)
    elif command == "--version":
        from importlib.metadata import version

        print(version("crowdqc"))
    elif command in FILE_COMMANDS:
        load_command_class(FILE_COMMANDS[command], command).run_from_argv(argv)
    else:
        os.environ["DJANGO_SETTINGS_MODULE"] = "crowdqc_site.settings"
        if command == "demo":
            # It has to choose its own data folder before the settings are read.
            load_command_class("crowdqc_site", command).run_from_argv(argv)
            return
        if command in NEED_A_DATABASE:
            _create_database()
        execute_from_command_line(argv)


def _create_database() -> None:
    import django
    from django.core.management import call_command
    from django.db import connection

    django.setup()
    if "django_migrations" not in connection.introspection.table_names():
        call_command("migrate", verbosity=0)
