import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from crowdqc_site import backups, environment
from workers.formats.errors import InputError


class Command(BaseCommand):
    help = "Load a backup into this site's database, whether it is SQLite or PostgreSQL. All or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="discard the data that is there now")

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        try:
            rows, secret = backups.restore(file, replace=replace)
        except (InputError, OSError) as problem:
            raise CommandError(problem) from None
        self.stdout.write(f"Restored {rows:,} rows.")
        if secret == settings.SECRET_KEY:
            return
        environment.secret_file().touch(0o600)
        environment.secret_file().write_text(secret)
        if os.environ.get("CROWDQC_SECRET_KEY"):
            self.stdout.write(
                "Workers' links were signed with another secret. For them to keep working, set "
                f"CROWDQC_SECRET_KEY to the one now in {environment.secret_file()}."
            )
        else:
            self.stdout.write("The backup's secret is now this site's. If the site is running, restart it.")
