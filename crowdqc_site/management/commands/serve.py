from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import BaseCommand

from crowdqc_site import serving


class Command(BaseCommand):
    help = "Migrate the database, then run the web server, the Celery workers and the schedule."

    def add_arguments(self, parser: ArgumentParser) -> None:
        serving.add_port(parser)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        listener = serving.listen(port)
        serving.prepare()
        lines = [f"crowdqc is running at {serving.address(port)}/admin/", f"Its data is in {settings.HOME}"]
        if not get_user_model().objects.exists():
            lines.append("There is no operator yet. Make the first with: crowdqc createsuperuser")
        serving.run(listener, lambda: print(*lines, "Stop it with Ctrl-C.", sep="\n", flush=True))
