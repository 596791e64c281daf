"""Sixteen clients at once, each with a database connection of its own."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.db.models import Count

from tests.live_work import answer, ask, names, stock, worker
from workers.hits.models import Assignment
from workers.projects.models import Answer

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
