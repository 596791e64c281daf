import os
import shutil
from argparse import ArgumentParser
from typing import Any

import django
from django.core.management import BaseCommand

from crowdqc_site import environment, serving


class Command(BaseCommand):
    help = "Build a simulated marketplace, apart from real data, and serve it. Each start begins afresh."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        serving.add_port(parser)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        listener = serving.listen(port)
        # Holding the port proves that no other demo is using this folder.
        home = environment.home() / "demo" / str(listener.getsockname()[1])
        shutil.rmtree(home, ignore_errors=True)
        for name in ("DATABASE_URL", "REDIS_URL", "CROWDQC_SECRET_KEY"):
            os.environ.pop(name, None)
        os.environ.update(CROWDQC_HOME=str(home), CROWDQC_URL=serving.address(listener))
        os.environ["DJANGO_SETTINGS_MODULE"] = "crowdqc_site.settings"

        print("Building a simulated marketplace...", flush=True)
        django.setup()
        serving.prepare()
        from crowdqc_site import demo

        notes = demo.build(serving.address(listener))
        width = max(map(len, notes)) + 2
        lines = [f"  {name + ':':<{width}}{note}" for name, note in notes.items()]
        banner = "\n".join(["\nThe demo is running. Its workers and answers are simulated.\n", *lines])
        serving.run(listener, lambda: print(banner, "\nStop it with Ctrl-C.", sep="\n", flush=True))
