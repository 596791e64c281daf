"""Sixteen clients at once, each with a database connection of its own."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pytest
from django.db import connection, transaction
from django.db.models import Count

from tests.live_work import answer, ask, names, stock, wait, worker
from workers.hits.models import Assignment
from workers.platforms import jobs
from workers.projects.models import Answer
from workers.screening import runs
from workers.screening.models import Estimate

CLIENTS = 16

pytestmark = pytest.mark.django_db(transaction=True)


def race(act):
    start = Barrier(CLIENTS)

    def client(number):
        try:
            start.wait()
            return act(number)
        finally:
            connection.close()

    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(client, range(CLIENTS)))


def test_one_slot_makes_one_lease(project):
    stock(project, work=1, max_overlap=1)
    assert Counter(race(lambda number: ask(project, f"w{number}").outcome)) == {"new": 1, "no_work": 15}


def test_one_worker_asking_many_times_gets_one_hit(project):
    stock(project, work=100)
    worker(project, "ann")
    assert len(set(race(lambda number: ask(project, "ann").assignment.pk))) == 1


def test_the_same_submission_many_times_is_stored_once(project):
    stock(project)
    pk = ask(project, "ann").assignment.pk
    assert race(lambda number: answer(Assignment.objects.get(pk=pk)).repeat).count(False) == 1
    assert Answer.objects.count() == project.verdicts.get().answers == 20


def test_a_racing_crowd_never_passes_the_overlap_repeats_a_question_or_loses_an_answer(project):
    stock(project, work=40, gold=6, hit_size=5, min_overlap=3, max_overlap=3)

    def work_to_the_end(number):
        sent = []
        while hit := ask(project, f"w{number}").assignment:
            answer(hit)
            sent += [(f"w{number}", name) for name in names(hit)]
        return sent

    sent = [pair for each in race(work_to_the_end) for pair in each]
    assert sorted(sent) == sorted(Answer.objects.values_list("worker__external_id", "question__external_id"))
    votes = project.questions.filter(gold=None).annotate(count=Count("answers"))
    assert {question.count for question in votes} == {3}


def test_every_vote_is_counted_once_while_refits_come_and_go(project):
    stock(project, work=60, gold=10, hit_size=6, min_overlap=4, max_overlap=4)

    def act(number):
        if number == 0:
            for _ in range(3):
                jobs.run(runs.request(project).pk)
        else:
            while hit := ask(project, f"w{number}").assignment:
                answer(hit)

    race(act)
    run, answers = runs.current(project), Answer.objects.all()
    assert run.published_at
    assert run.answers + run.live_answers == len(answers)
    by_question = Counter(dict(Estimate.objects.of(project).values_list("question", "answers")))
    assert by_question == Counter(each.question_id for each in answers)
    by_worker = Counter(dict(project.verdicts.values_list("worker", "answers")))
    assert by_worker == Counter(each.worker_id for each in answers)


def test_a_late_submission_and_a_new_request_never_reopen_a_submitted_hit(project):
    stock(project, work=5, hit_size=5, min_overlap=CLIENTS, max_overlap=CLIENTS)
    hits = [ask(project, f"w{number}").assignment for number in range(CLIENTS // 2)]
    wait(60)
    race(lambda number: answer(hits[number // 2]) if number % 2 else ask(project, f"w{number // 2}"))
    assert list(Assignment.objects.values_list("status", "answers")) == [("submitted", 5)] * len(hits)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time.")
def test_a_hit_is_handed_out_while_another_is_being_submitted(project):
    stock(project, work=40, hit_size=5)
    hit, submitted, handed_out = ask(project, "ann").assignment, Event(), Event()

    def act(number):
        if number == 0:
            with transaction.atomic():
                answer(hit)
                submitted.set()
                return handed_out.wait(20)
        if number == 1 and submitted.wait(20) and ask(project, "bob").assignment:
            handed_out.set()

    assert race(act)[0]


def test_hits_are_timed_in_the_order_that_they_commit_so_that_polling_by_time_misses_none(project):
    stock(project, work=200, hit_size=5)
    race(lambda number: answer(ask(project, f"w{number}").assignment))
    times = list(Assignment.objects.order_by("batch").values_list("submitted_at", flat=True))
    assert times == sorted(times)
