import pytest

from tests import uploads
from tests.live_work import TESTER, answer, ask, names, right, rule, stock, work, worker, wrong
from workers.formats.errors import InputError
from workers.hits import advice, openings, redirection, reviews, signals, work_settings
from workers.screening import decisions


@pytest.fixture
def finished():
    labels = []

    def note(**sent):
        labels.extend((each.question, each.label) for each in sent["labels"])

    signals.labels_finished.connect(note)
    yield labels
    signals.labels_finished.disconnect(note)


def test_a_tie_asks_for_another_vote(project):
    stock(project, work=1)
    work(project, "ann", right)
    work(project, "bob", wrong)
    assert ask(project, "cat").outcome == "new"


def test_lowering_the_overlap_closes_a_question_at_once_and_raising_it_reopens_it(project, finished):
    stock(project, work=1, min_overlap=4, max_overlap=4)
    for name in "abc":
        work(project, name)
    assert finished == []
    work_settings.update(project, TESTER, max_overlap=3)
    assert (ask(project, "d").outcome, finished) == ("no_work", [("q0", "red")])
    work_settings.update(project, TESTER, min_overlap=4)
    assert ask(project, "d").outcome == "new"


def test_an_exclusion_reopens_the_workers_questions_and_undoing_it_closes_them(project, run_jobs):
    stock(project, work=2, max_overlap=1)
    work(project, "ann")
    verdict = rule(project, "ann", "exclude")
    run_jobs()
    assert project.openings.filter(wanted=1, finished_label="").count() == 2
    decisions.undo(verdict, TESTER)
    run_jobs()
    assert sorted(project.openings.values_list("wanted", "finished_label")) == [(0, "green"), (0, "red")]


def test_a_large_project_is_live_at_once_and_whole_after_a_job(project, run_jobs, monkeypatch):
    monkeypatch.setattr(openings, "SLICE", 4)
    stock(project, work=10)
    assert project.openings.count() == 4
    run_jobs()
    assert project.openings.count() == 10


@pytest.mark.parametrize("fields", [{"min_overlap": 5, "max_overlap": 2}, {"lease_minutes": 0}])
def test_settings_past_their_limits_are_refused(project, fields):
    with pytest.raises(InputError):
        work_settings.update(project, TESTER, **fields)


def test_a_ceiling_holds_in_hits_and_advice_until_it_is_lifted(project, run_jobs):
    stock(project, work=20)
    for question in project.questions.all():
        project.questions.filter(pk=question.pk).update(difficulty_hint=int(question.external_id[1:]))
    run_jobs()
    ann = worker(project, "ann")
    redirection.redirect(project, [ann], TESTER, ceiling=0)
    assert set(names(work(project, "ann").assignment)) == {f"q{n}" for n in range(10)}
    assert ask(project, "ann").why == "nothing_fits"
    easy, hard = advice.advise(project, ann, ["q0", "q19"]).questions
    assert (easy.suitable, hard.suitable, easy.chance > hard.chance) == (True, False, True)
    redirection.restore(project, [ann], TESTER)
    assert ask(project, "ann").outcome == "new"


def test_a_worker_who_only_skips_goes_to_the_operator_who_can_give_more_time(project):
    stock(project, work=80, probation_limit=40)
    work(project, "ann", None)
    assert reviews.waiting().get().review == "skipping"
    reviews.extend(project, [worker(project, "ann").pk], TESTER)
    work(project, "ann", None)
    assert not reviews.waiting().exists()
    work(project, "ann", None)
    assert reviews.waiting().exists()
    rule(project, "ann", "redirect")
    assert not reviews.waiting().exists()


def test_probation_ends_with_the_operator(project):
    stock(project, work=2, probation_limit=2)
    work(project, "ann")
    assert reviews.waiting().get().review == "undecided"


def test_a_practice_question_never_becomes_hidden_gold(project):
    stock(project, work=0, gold=1, question={"explanation": "Because."})
    project.questions.update(explanation="")
    openings.follow(project)
    assert project.openings.get().kind == "practice"


def test_undoing_an_upload_spares_the_questions_of_an_open_hit(operator, project):
    rows = "".join(f"q{n},Word {n}?,red|green\n" for n in range(30))
    upload = uploads.store(operator, project, questions="id,text,options\n" + rows)
    hit = ask(project, "ann").assignment
    uploads.undo(operator, upload)
    assert answer(hit, "red").assignment.answers == project.questions.count() == 20
