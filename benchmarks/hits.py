"""How long one client waits to get a HIT and to submit it, through the pages and the API.

    python -m benchmarks.hits [--answers 10000 1000000] [--hits 100] [--database-url URL]

Each size is a simulated, screened project in a new SQLite file, or in the empty database that is named.
"""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import django
import numpy as np

OPTIONS = ("a", "b", "c", "d")
GOLD, OPEN = 200, 10_000
ANSWERS_PER_WORKER, VOTES_PER_QUESTION = 100, 10
WARM_UP = 3


def build(answer_count: int, rng: np.random.Generator) -> Any:
    """A project with that many answers, and `OPEN` questions to go. Question n's answer is option n % 4."""
    from workers.formats.question_rows import QuestionRow
    from workers.platforms import jobs
    from workers.platforms.audit import Actor
    from workers.platforms.models import Platform
    from workers.projects import answers, projects, questions
    from workers.projects.models import Batch

    platform = Platform.objects.create(name="Benchmark", slug=f"benchmark-{answer_count}")
    project = projects.create(platform, "Benchmark", Actor("benchmark"), "benchmark")
    answered = answer_count // VOTES_PER_QUESTION
    rows = [
        QuestionRow(str(n), f"Question {n}", OPTIONS, (OPTIONS[n % 4],) if n < GOLD else (), rng.normal())
        for n in range(answered + OPEN)
    ]
    questions.store(project, rows, Actor("benchmark"))
    question = np.tile(rng.permutation(answered), VOTES_PER_QUESTION)
    worker = np.arange(len(question)) // ANSWERS_PER_WORKER
    label = np.where(rng.random(len(question)) < 0.7, question % 4, rng.integers(4, size=len(question)))
    columns = (question.astype(str), worker.astype(str), np.array(OPTIONS)[label])
    answers.store(project, Batch.Kind.API, *(column.tolist() for column in columns))
    jobs.run_queued()
    return project


def measure(project: Any, hits: int) -> dict[str, list[tuple[float, float]]]:
    """The elapsed and CPU seconds of each request, by step."""
    from django.test import Client

    from workers.hits import assignments, links
    from workers.platforms import keys
    from workers.platforms.audit import Actor

    times: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def timed(step: str, send: Callable[..., Any], *arguments: Any) -> Any:
        elapsed, cpu = time.perf_counter(), time.process_time()
        response = send(*arguments)
        times[step].append((time.perf_counter() - elapsed, time.process_time() - cpu))
        if response.status_code not in (200, 201, 303):
            raise RuntimeError(f"{step} answered {response.status_code}.")
        return response

    _, secret = keys.create(project.platform, "Benchmark", Actor("benchmark"))
    browser = Client(SERVER_NAME="localhost")
    api = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {secret}"})
    workers = list(project.platform.workers.order_by("pk")[:50])
    for turn in range(WARM_UP + hits):
        if turn == WARM_UP:
            times.clear()
        worker = workers[turn % len(workers)]
        body: dict[str, Any] = {"worker": worker.external_id}
        address = f"/api/v1/projects/{project.slug}/assignments/"
        hit = timed("API: ask", api.post, address, body, "application/json").json()
        body = {
            "answers": [{"question": q["id"], "label": OPTIONS[int(q["id"]) % 4]} for q in hit["questions"]]
        }
        timed("API: submit", api.post, f"/api/v1/assignments/{hit['id']}/submit/", body, "application/json")

        home = links.path(links.issue(worker, Actor("benchmark")))
        address = timed("Pages: ask", browser.post, f"{home}projects/{project.slug}/start/").url
        timed("Pages: show a question", browser.get, address)
        *others, last = assignments.questions(worker.assignments.get(status="open"))
        for question in others:
            choice = {"choice": int(question.external_id) % 4}
            address = timed("Pages: save an answer", browser.post, address, choice).url
        timed("Pages: submit", browser.post, address, {"choice": int(last.external_id) % 4})
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--hits", type=int, default=100)
    parser.add_argument("--database-url", default="")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            CROWDQC_HOME=home,
            DATABASE_URL=arguments.database_url,
            REDIS_URL="",
            DJANGO_SETTINGS_MODULE="crowdqc_site.settings",
        )
        django.setup()
        from django.core.management import call_command

        import crowdqc_site.celery  # noqa: F401  (refits are queued as on the site, and left waiting)

        call_command("migrate", verbosity=0)
        print("| Answers stored | Step | Median, ms | 95th percentile, ms | CPU at the 95th, ms |")
        print("|--:|---|--:|--:|--:|")
        for count in sorted(arguments.answers):
            for step, times in measure(build(count, np.random.default_rng(1)), arguments.hits).items():
                (median, _), (high, cpu) = 1000 * np.percentile(times, [50, 95], axis=0)
                print(f"| {count:,} | {step} | {median:.0f} | {high:.0f} | {cpu:.0f} |", flush=True)


if __name__ == "__main__":
    main()
