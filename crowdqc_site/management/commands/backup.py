from argparse import ArgumentParser
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from crowdqc_site import backups
from workers.formats.errors import InputError


class Command(BaseCommand):
    help = "Copy the whole database and the site's secret to one file. The site can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="a new file (default: named after the time)")

    def handle(self, *args: Any, file: Path | None, **options: Any) -> None:
        file = file or Path(f"crowdqc-{datetime.now(UTC):%Y%m%d-%H%M%S}.backup")
        if file.exists():
            raise CommandError(f"{file} already exists. Choose a new name, so that no backup is lost.")
        try:
            rows = backups.write(file)
        except (InputError, OSError) as problem:
            raise CommandError(problem) from None
        self.stdout.write(f"Wrote {rows:,} rows to {file}")
