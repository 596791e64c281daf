from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from crowdqc_site import first_operator, serving


class Command(BaseCommand):
    help = "Migrate the database, then run the web server, the Celery workers and the schedule."

    def add_arguments(self, parser: ArgumentParser) -> None:
        serving.add_port(parser)
        parser.add_argument(
            "--host", default=serving.LOOPBACK, help="the address to listen on (default: %(default)s)"
        )
        parser.add_argument(
            "--only",
            nargs="+",
            choices=serving.PARTS,
            default=serving.PARTS,
            metavar="PART",
            help="run only some of: web, quick (short jobs), long (fits and imports), schedule",
        )

    def handle(self, *args: Any, port: int, host: str, only: list[str], **options: Any) -> None:
        listener = serving.listen(port, host) if "web" in only else None
        serving.prepare()
        if listener is None:
            lines = [f"crowdqc is running: {', '.join(only)}."]
        else:
            address = settings.CROWDQC_URL or serving.address(listener)
            lines = [
                "crowdqc is running.\n",
                f"  Address: {address}/admin/",
                f"  Home folder: {settings.HOME}",
            ]
            if setup := first_operator.path():
                lines.append(f"  Make the first operator: {address}{setup}")
        serving.run(listener, lambda: print(*lines, "\nStop it with Ctrl-C.", sep="\n", flush=True), only)
