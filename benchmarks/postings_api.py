"""Time postings through the REST API on `crowdqc serve`, and the desk's pages with many postings stored.

    python -m benchmarks.postings_api DATA [--set emscad] [--stored N] [--database-url URL] [--home DIR]

DATA holds a folder for each set, with its postings.csv. The model learns from 60% of the set, and the rest
are sent without their labels, under new ids for as long as more are needed.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import requests

from benchmarks.api import Api, seconds
from benchmarks.services import family, parts
from tests.sites import RunningSite, crowdqc
from workers.formats.postings import read_postings

WARMING = 20
"""Postings sent first, since each web process reads the model once."""
SINGLES = 300
ROWS_A_CALL = 1000
BULK_CALLS = 5
PAGES = (
    "",
    "queue/",
    "queue/?page=last",
    "review/",
    "postings/",
    "postings/?q=data",
    "disagreements/",
    "model/",
    "crowd/",
)

Row = dict[str, Any]


def unlabelled(rows: list[Row]) -> Iterator[Row]:
    return (row | {"id": f"new-{n}", "label": ""} for n, row in zip(count(), cycle(rows)))


def train(api: Api, rows: list[Row]) -> None:
    api("postings/", rows)
    job = api("moderation/trainings/", {})
    while (job := api(f"jobs/{job['id']}/"))["status"] != "done":
        if job["status"] == "failed":
            raise RuntimeError(job["error"])
        time.sleep(0.5)
    time.sleep(3)  # The jobs that follow a training finish first.


def processor_seconds(site: RunningSite) -> float:
    """The web server's. It depends far less than the clock does on what else the machine is doing."""
    return sum(sum(process.cpu_times()[:2]) for process in family(parts(site)["web"].pid))


def timed(site: RunningSite, call: Callable[[Any], Any], inputs: list[Any]) -> tuple[list[float], float]:
    """Each call's seconds on the clock, and the web server's processor seconds for a call."""
    before = processor_seconds(site)
    times = [seconds(call, each) for each in inputs]
    return times, (processor_seconds(site) - before) / len(inputs)


def time_the_api(site: RunningSite, api: Api, stream: Iterator[Row]) -> int:
    """Print the figures, and return how many postings were sent."""
    send = partial(api, "postings/")
    timed(site, send, list(islice(stream, WARMING)))
    times, used = timed(site, send, list(islice(stream, SINGLES)))
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"  one posting: median {1000 * median:.1f} ms, 95th percentile {1000 * slow:.1f} ms", end="; ")
    print(f"processor {1000 * used:.1f} ms")
    times, used = timed(site, send, [list(islice(stream, ROWS_A_CALL)) for _ in range(BULK_CALLS)])
    print(
        f"  {ROWS_A_CALL:,} a call: {ROWS_A_CALL / statistics.median(times):,.0f} a second; "
        f"{ROWS_A_CALL / used:,.0f} a processor second"
    )
    return WARMING + SINGLES + BULK_CALLS * ROWS_A_CALL


def time_the_pages(site: RunningSite, password: str) -> None:
    url, browser = site.url, requests.Session()
    browser.get(f"{url}/admin/login/")
    form = {"username": "timer", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    browser.post(f"{url}/admin/login/", form)
    desk = browser.get(f"{url}/admin/crowdqc_moderation/desk/").url.removesuffix("queue/")
    for page in PAGES:
        address = desk + page if page else f"{url}/admin/"
        browser.get(address, allow_redirects=False).raise_for_status()
        times, used = timed(site, browser.get, [address] * 9)
        print(f"  {page or 'home'}: {1000 * statistics.median(times):.0f} ms; processor {1000 * used:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="emscad")
    parser.add_argument("--stored", type=int, default=0, help="fill the desk to this many, and time again")
    parser.add_argument("--database-url", default="", help="an empty database; by default SQLite")
    parser.add_argument("--home", help="keep the site's state in this empty folder")
    options = parser.parse_args()

    rows = [vars(row) for row in read_postings(options.data / options.set / "postings.csv")]
    random.Random(0).shuffle(rows)
    cut = len(rows) * 6 // 10
    length = statistics.mean(len(row["title"] + row["instructions"]) for row in rows)
    with tempfile.TemporaryDirectory() as scratch:
        home, password = options.home or scratch, f"{random.getrandbits(64):x}"
        site = {"home": home, "DATABASE_URL": options.database_url}
        key = crowdqc("apikey", "create", "benchmark", **site).stdout.split()[-1]
        user = ("--noinput", "--username", "timer", "--email", "timer@example.com")
        crowdqc("createsuperuser", *user, DJANGO_SUPERUSER_PASSWORD=password, **site).check_returncode()
        with RunningSite("serve", **site) as running:
            api, stream = Api(running.url, key), unlabelled(rows[cut:])
            train(api, rows[:cut])
            print(f"{options.set}, {length:,.0f} characters a posting, {cut:,} stored:")
            stored = cut + time_the_api(running, api, stream)
            if options.stored:
                for _ in range(stored, options.stored, ROWS_A_CALL):
                    api("postings/", list(islice(stream, ROWS_A_CALL)))
                print(f"With {options.stored:,} stored:")
                time_the_api(running, api, stream)
                time_the_pages(running, password)


if __name__ == "__main__":
    main()
