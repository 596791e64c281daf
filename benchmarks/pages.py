"""Time every admin page and API list on a large marketplace, then its screening and decisions in bulk.

python -m benchmarks.pages [--database postgresql|sqlite] [--workers N] [--keep FOLDER] [--every]
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.db import connection, transaction
from django.http import HttpResponse
from django.test import Client
from django.urls import resolve

from benchmarks import services
from benchmarks.load_crowd import print_table, unfinished_jobs
from tests.walking import Page, crawl

LIMIT_MS = 300
REPEATS = 3
SEARCHES = ("", "1", "nowhere")
"""None, one that half the rows match, and one that must read them all to find nothing."""
FILTER_VALUES: dict[str, list[Any]] = {
    "question": ["q77777"],
    "worker": ["w7777"],
    "group": ["album 7", "nowhere"],
    "flag": ["constant", "nowhere"],
    "project": ["pictures"],
    "requester": ["requester 7"],
    "boolean": ["true", "false"],
    "number": [0.01, 0.9],
    "date-time": ["2000-01-01T00:00:00Z", "2100-01-01T00:00:00Z"],
}
"""For API filters that list no choices: by name, or else by format or type."""


class Visitor(Client):
    """Notes each page's forms, so that their choices can be tried in every combination. Skips downloads."""

    def __init__(self, **headers: str) -> None:
        super().__init__(headers={"Host": "localhost", **headers})
        self.variants: dict[str, None] = {}

    def get(self, path: str, *args: Any, **kwargs: Any) -> Any:
        if urlsplit(path).path.endswith(".csv"):
            return HttpResponse(content_type="text/csv")
        reply = super().get(path, *args, **kwargs)
        if kwargs.get("follow") and reply["Content-Type"].startswith("text/html"):
            address = reply.request["PATH_INFO"]
            found = [address] if "page=2" in reply.text else []
            for form in Page(address, reply.text).forms:
                if form.method == "get" and urlsplit(form.address).path == address:
                    found += [f"{address}?{urlencode(each)}" for each in combinations(form)]
            self.variants |= dict.fromkeys(found)
        return reply


def combinations(form: Any) -> Iterator[dict[str, str]]:
    options = defaultdict(list, {"q": SEARCHES} if "q" in form.values else {})
    for name, value in dict.fromkeys(form.choices):
        options[name].append(value)
    for values in product(*options.values()):
        yield form.values | dict(zip(options, values, strict=True))


def admin_addresses(visitor: Visitor) -> list[str]:
    """What a crawl finds, every combination of each list's filter, sort and search, and its last page."""
    pages = [each for each in crawl(visitor, "/admin/", "/admin/all/")[0] if ".csv" not in each]
    unsearched = [each for each in visitor.variants if "q=1" not in each and "q=nowhere" not in each]
    last = [f"{each}{'&' if '?' in each else '?'}page=999999" for each in unsearched]
    return list(dict.fromkeys([*pages, *visitor.variants, *last]))


def api_addresses() -> Iterator[str]:
    """Each list in the schema, plain, with each value of each filter, and at the largest page size."""
    from workers.platforms.api.schema import document

    for path, methods in document()["paths"].items():
        if "get" not in methods or "{id}" in path:
            continue
        yield (address := "/api/v1" + path.format(slug="pictures"))
        for parameter in methods["get"].get("parameters", []):
            name, schema = parameter["name"], parameter["schema"].get("items", parameter["schema"])
            if name == "limit":
                yield f"{address}?limit={schema['maximum']}"
            elif parameter["in"] == "query" and name != "cursor":
                kind = name if name in FILTER_VALUES else schema.get("format", "")
                values = schema.get("enum") or FILTER_VALUES.get(kind) or FILTER_VALUES[schema["type"]]
                yield from (f"{address}?{urlencode({name: value})}" for value in values)


def milliseconds(call: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - started)


def time_pages(visitor: Visitor, addresses: list[str]) -> dict[str, float]:
    """An address that is not quick at once gets the median of several tries."""

    def get(address: str) -> None:
        if (status := visitor.get(address).status_code) >= 400:
            raise RuntimeError(f"{address} answered {status}.")

    times = {}
    for address in addresses:
        times[address] = milliseconds(get, address)
        if times[address] > LIMIT_MS / 2:
            tries = [times[address], *(milliseconds(get, address) for _ in range(REPEATS - 1))]
            times[address] = statistics.median(tries)
    return times


def report(times: dict[str, float], every: bool) -> None:
    by_page = defaultdict(list)
    for address, taken in times.items():
        by_page[address if every else resolve(urlsplit(address).path).route].append((taken, address))
    print("| Slowest address of each page | Addresses | Median, ms | Slowest, ms |\n|---|--:|--:|--:|")
    for found in sorted(by_page.values(), key=max, reverse=True):
        median = statistics.median(taken for taken, _ in found)
        print(f"| `{max(found)[1]}` | {len(found)} | {median:.0f} | {max(found)[0]:.0f} |")
    slow = sum(taken >= LIMIT_MS for taken in times.values())
    print(f"\n{slow} of {len(times)} addresses took {LIMIT_MS} ms or more.\n", flush=True)


def time_screening(installed: services.Installation, project: Any) -> dict[str, Any]:
    """A refit in a real worker, while this process asks for the project's lock as a submission would."""
    from workers.projects import projects
    from workers.screening import runs

    with installed.serve("--only", "quick", "long", "schedule") as site:
        job, waits, memory = runs.request(project), [0.0], 0
        while unfinished_jobs():
            waits.append(milliseconds(transaction.atomic(projects.lock), project))
            if worker := services.parts(site).get("long"):
                memory = max(memory, worker.memory_info().rss)
            time.sleep(0.1)
        cpu = services.cpu_seconds(services.parts(site)["long"].pid)
    job.refresh_from_db()
    return {
        "Refit, s": round((job.finished_at - project.runs.get(current=True).created_at).total_seconds()),
        "Its worker's CPU, s": round(cpu),
        "Its worker's memory, MB": memory >> 20,
        "Longest wait for the project's lock, ms": round(max(waits)),
    }


def time_decisions(project: Any) -> dict[str, Any]:
    from benchmarks.pages_data import ACTOR
    from workers.screening import decisions

    chosen = project.verdicts.filter(pk__in=list(project.verdicts.proposed().values_list("pk", flat=True)))
    with transaction.atomic():
        figures = {
            f"To {decide.__name__} {chosen.count():,} exclusions, ms": round(
                milliseconds(decide, chosen, ACTOR)
            )
            for decide in (decisions.confirm, decisions.undo)
        }
        transaction.set_rollback(True)
    return figures


def marketplace(workers: int) -> Any:
    """The large project, made unless it has been kept."""
    from benchmarks import pages_data
    from workers.platforms.models import Platform

    platform, new = Platform.objects.get_or_create(name="Large", slug="large")
    if new:
        pages_data.fill_decisions(pages_data.fill_project(platform, workers))
        pages_data.fill_desk(platform, workers)
    return platform.projects.get(slug="pictures")


def administrator(platform: Any) -> Visitor:
    from django.contrib.auth import get_user_model

    from benchmarks.pages_data import ACTOR
    from workers.platforms import keys

    user, _ = get_user_model().objects.get_or_create(username="benchmark", is_staff=True)
    platform.memberships.get_or_create(user=user, role="administrator")
    visitor = Visitor(Authorization=f"Bearer {keys.create(platform, 'benchmark', ACTOR)[1]}")
    visitor.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return visitor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--database", choices=services.DATABASES, default="postgresql")
    parser.add_argument("--workers", type=int, default=100_000, help="and as many postings")
    parser.add_argument("--keep", type=Path, help="a folder in which the database is kept for the next run")
    parser.add_argument("--every", action="store_true", help="list every address")
    options = parser.parse_args()
    with services.installation(options.database, options.keep) as installed:
        project = marketplace(options.workers)
        figures = time_screening(installed, project)
        if connection.vendor == "postgresql":
            connection.cursor().execute("VACUUM ANALYZE")  # As autovacuum would, within a minute or two.
        visitor = administrator(project.platform)
        report(time_pages(visitor, [*admin_addresses(visitor), *api_addresses()]), options.every)
        print_table(figures | time_decisions(project))


if __name__ == "__main__":
    main()
