from decimal import Decimal

import pytest
from django.db import IntegrityError, transaction
from hypothesis import given
from hypothesis import strategies as st

from tests.live_work import TESTER, answer, ask, names, right, rule, stock, wait, work, worker, wrong
from workers.formats.errors import InputError
from workers.hits import assignments, work_settings
from workers.hits.assignments import Reply
from workers.hits.models import Assignment
from workers.projects import answers, projects
from workers.projects.models import Answer, Batch


def test_a_new_project_is_live_at_once_and_hides_gold_among_the_work(project):
    stock(project, work=30, gold=20)
    offer = ask(project, "ann")
    shown = names(offer.assignment)
    assert (offer.outcome, len(set(shown))) == ("new", 20)
    assert sum(name.startswith("g") for name in shown) == 8


def test_gold_has_no_fixed_place_in_a_hit(project):
    stock(project, work=3, gold=10, hit_size=5, min_overlap=40)
    places = {
        place
        for n in range(30)
        for place, name in enumerate(names(ask(project, f"w{n}").assignment))
        if "g" in name
    }
    assert places == set(range(5))


def test_asking_again_returns_the_open_hit(project):
    stock(project)
    first, second = ask(project, "ann"), ask(project, "ann")
    assert (second.outcome, second.assignment) == ("open", first.assignment)


def test_a_question_without_options_is_never_handed_out(project):
    stock(project, question={"options": []})
    assert ask(project, "ann") == assignments.Offer("no_work", why="nothing_left")


def test_a_paused_project_hands_out_nothing_but_takes_the_hits_under_way(project):
    stock(project)
    hit = ask(project, "ann").assignment
    projects.update(project, TESTER, paused=True)
    assert ask(project, "bob").why == "paused"
    assert ask(project, "ann").assignment == hit
    assert answer(hit).assignment.answers == 20


def test_an_excluded_worker_gets_no_hit_but_keeps_the_work_that_they_had_begun(project):
    stock(project)
    hit = ask(project, "ann").assignment
    rule(project, "ann", "exclude")
    assert ask(project, "ann").outcome == "excluded"
    assert answer(hit).assignment.answers == 20
    assert not project.openings.filter(votes__gt=0).exists()


def test_work_goes_on_when_a_worker_has_seen_all_the_gold_and_nothing_repeats(project):
    stock(project, work=50, gold=5)
    seen = []
    while hit := ask(project, "ann").assignment:
        seen += names(hit)
        answer(hit)
    assert sorted(seen) == sorted(project.questions.values_list("external_id", flat=True))


def test_a_lapsed_lease_goes_to_the_next_worker_with_no_sweep_and_late_answers_are_kept(project):
    stock(project, work=1, max_overlap=1)
    first = ask(project, "ann").assignment
    assert ask(project, "bob").outcome == "no_work"
    wait(31)
    assert not work(project, "bob").assignment.late
    first.refresh_from_db()
    assert answer(first).assignment.late
    assert Answer.objects.count() == 2


def test_saving_a_lease_at_minute_9_of_10_does_not_prolong_it(project):
    stock(project, work=1, max_overlap=1, lease_minutes=10)
    ask(project, "ann")
    wait(9)
    ask(project, "ann").assignment.save()
    assert ask(project, "bob").outcome == "no_work"
    wait(1)
    assert ask(project, "bob").outcome == "new"


def test_after_a_lapse_a_worker_gets_other_questions_and_last_of_all_the_hit_that_they_left(project):
    stock(project, work=4, hit_size=2, max_overlap=1)
    left = ask(project, "ann").assignment
    wait(31)
    second = work(project, "ann").assignment
    assert not set(names(left)) & set(names(second))
    assert ask(project, "ann").assignment == left
    assert ask(project, "bob").outcome == "no_work"


def test_a_lapsed_hit_is_not_leased_again_once_another_worker_holds_its_slot(project):
    stock(project, work=1, max_overlap=1)
    ask(project, "ann")
    wait(31)
    ask(project, "bob")
    assert ask(project, "ann").outcome == "no_work"


def test_a_repeated_submission_changes_nothing_and_a_different_one_is_a_conflict(project):
    stock(project)
    hit = ask(project, "ann").assignment
    stale = Assignment.objects.get(pk=hit.pk)
    assert (answer(hit).repeat, answer(stale).repeat) == (False, True)
    with pytest.raises(assignments.Conflict):
        answer(hit, wrong)
    stored = Answer.objects.values_list("question__external_id", "label")
    assert sorted(stored) == sorted((name, right(name)) for name in names(hit))
    assert project.verdicts.get().answers == 20


def test_the_database_refuses_a_second_open_hit(project):
    stock(project)
    hit = ask(project, "ann").assignment
    hit.pk = None
    with pytest.raises(IntegrityError), transaction.atomic():
        hit.save(force_insert=True)


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([("q0", "red")], "have no answer: 'q1'"),
        ([("q0", "red"), ("q1", "red"), ("q9", "red")], "not in this HIT: 'q9'"),
        ([("q0", "red"), ("q0", "blue"), ("q1", "red")], "more than once: 'q0'"),
        ([("q0", "red"), ("q1", "Red")], "'Red' is not an option of question 'q1'"),
        ([("q0", "red"), ("q1", "green|red")], "is not an option"),
        ([("q0", "red"), ("q1", "|")], "is not an option"),
    ],
)
def test_a_faulty_submission_names_its_cause_and_stores_nothing(project, replies, cause):
    stock(project, work=2)
    hit = ask(project, "ann").assignment
    with pytest.raises(InputError, match=cause):
        assignments.submit(hit, [Reply(*each) for each in replies])
    assert not Answer.objects.exists()
    assert not answer(hit).repeat


def test_several_choices_have_one_spelling(project):
    stock(project, work=1, question={"multiple": True})
    hit = ask(project, "ann").assignment
    answer(hit, "red|green")
    assert answer(hit, "green|red").repeat
    assert Answer.objects.get().label == "green|red"


def test_a_skip_is_not_scored_or_paid_frees_its_slot_and_never_comes_back(project):
    stock(project, work=3, gold=2, max_overlap=1, price_per_answer=Decimal("0.05"))
    receipt = work(project, "ann", None)
    assert (receipt.assignment.skips, receipt.assignment.amount, receipt.verdict.answers) == (5, 0, 0)
    assert ask(project, "ann").outcome == "no_work"
    assert {"q0", "q1", "q2"} <= set(names(ask(project, "bob").assignment))


def test_a_hit_is_paid_at_the_price_of_its_lease(project):
    stock(project, price_per_answer=Decimal("0.05"))
    hit = ask(project, "ann").assignment
    work_settings.update(project, TESTER, price_per_answer=Decimal("0.01"))
    assert answer(hit).assignment.amount == 1


def test_a_question_removed_during_the_lease_costs_the_worker_no_other_answer(project):
    stock(project, work=2)
    hit = ask(project, "ann").assignment
    project.questions.filter(external_id="q1").delete()
    assignments.submit(hit, [Reply("q0", "red"), Reply("q1", "red")])
    assert Answer.objects.get().question.external_id == "q0"


def test_an_imported_answer_is_not_asked_for_again(project):
    stock(project, work=2)
    answers.store(project, Batch.Kind.API, ["q0"], ["ann"], ["red"])
    assert names(ask(project, "ann").assignment) == ["q1"]


def test_the_gold_share_falls_as_a_worker_is_proven(project):
    stock(project, work=120, gold=40)
    gold = [work(project, "ann").assignment.gold_answers for _ in range(5)]
    assert gold[0] == 8
    assert gold[-1] <= 4


def test_a_project_with_400_workers_and_20_gold_questions_runs_to_the_end(project):
    stock(project, work=400, gold=20, hit_size=3)
    for turn in range(4000):
        if hit := ask(project, f"w{turn % 400}").assignment:
            answer(hit)
        elif not project.openings.filter(wanted__gt=0).exists():
            break
    assert project.verdicts.count() == 400
    assert project.openings.exclude(finished_label="").count() == 400


STEPS = st.lists(
    st.tuples(st.sampled_from(["ask", "right", "wrong", "skip", "wait"]), st.sampled_from("abcd"))
)


@given(steps=STEPS)
def test_no_order_of_events_passes_the_overlap_or_repeats_a_question(project, steps):
    with transaction.atomic():
        stock(project, work=3, hit_size=2, min_overlap=2, max_overlap=2)
        for step, name in steps:
            if step == "wait":
                wait(31)
            elif (hit := ask(project, name).assignment) and step != "ask":
                answer(hit, {"right": right, "wrong": wrong, "skip": None}[step])
        for name in "abcd":
            given_out = [pk for hit in worker(project, name).assignments.all() for pk in hit.question_ids]
            assert len(given_out) == len(set(given_out))
        assert all(question.answers.count() <= 2 for question in project.questions.all())
        transaction.set_rollback(True)


def test_what_is_left_of_a_lapsed_hit_comes_back_and_is_paid_once(project):
    stock(project, work=6, min_overlap=1, max_overlap=1)
    lapsed = ask(project, "ann").assignment
    wait(60)
    work(project, "bob", lambda name: right(name) if name == "q0" else "")
    rest = ask(project, "ann").assignment
    assert sorted(names(rest)) == ["q1", "q2", "q3", "q4", "q5"]
    assert (answer(rest).assignment.answers, answer(lapsed).assignment.answers) == (5, 1)
    assert not project.openings.filter(wanted__gt=0).exists()


def test_a_pause_holds_for_a_request_that_read_the_project_before_it(project):
    stock(project)
    type(project).objects.update(paused=True)
    assert ask(project, "ann").why == "paused"


def test_a_floor_refuses_nobody_while_there_are_new_questions_easy_enough(project):
    stock(project, work=1000, success_floor=0.85)
    rows = list(project.openings.all())
    for number, row in enumerate(rows):
        row.difficulty = number // 100 * 0.1 - 1.4
    project.openings.bulk_update(rows, ["difficulty"])
    rule(project, "ann", "redirect").update(mixture_ability=1.0, mixture_ability_se=0.4)
    assert len(ask(project, "ann").assignment.question_ids) == 20
