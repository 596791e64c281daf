import json

import pytest

from tests import crowds, uploads
from workers.hits import profiles
from workers.platforms.models import Event, Job
from workers.projects import gold, names, projects
from workers.projects.models import Answer, Question, Worker
from workers.screening import decisions, fitting, runs, submissions
from workers.screening.models import Estimate, Run, Verdict
from workers.stats.answers import Answers
from workers.stats.screening import screen


def verdicts(project, field="value"):
    return dict(project.verdicts.values_list("worker__external_id", field))


def submit(project, name, label="option 1", count=20):
    worker = Worker.objects.get(pk=names.worker_ids(project.platform_id, [name])[name])
    given = [submissions.Given(each, label) for each in project.questions.order_by("pk")[:count]]
    _, run, verdict, *_ = profiles.situation(project, worker)
    submissions.record(run, worker, verdict, given)
    return verdict


@pytest.fixture
def during_the_fit(monkeypatch, run_jobs):
    """Run one screening of a project, with something happening between its fit and its publishing."""

    def run(project, event):
        def fit_then_event(*args, **kwargs):
            result = screen(*args, **kwargs)
            event()
            return result

        with monkeypatch.context() as patch:
            patch.setattr(fitting, "screen", fit_then_event)
            job = runs.request(project)
            fitting.jobs.run(job.pk)
        job.refresh_from_db()
        return job

    return run


def test_the_job_stores_what_the_library_finds(project):
    coded = crowds.fill(project).answers
    expected = screen(Answers.from_columns(*crowds.columns(coded), gold=crowds.keys(coded)))
    workers, labels = expected.workers, expected.labels
    assert verdicts(project) == dict(zip(workers.worker, workers.verdict, strict=True))
    assert verdicts(project, "p_fraud") == dict(zip(workers.worker, workers.p_fraud, strict=True))
    stored = dict(Estimate.objects.of(project).values_list("question__external_id", "label"))
    assert stored == dict(zip(labels.question, labels.label, strict=True))


def test_an_empty_project_is_screened_without_failing(project, run_jobs):
    runs.request(project)
    run_jobs()
    assert runs.current(project).answers == 0


def test_screening_again_adds_no_history_and_keeps_one_set_of_estimates(screened, cheat, run_jobs):
    runs.request(screened)
    run_jobs()
    assert cheat.history.count() == 1
    assert Estimate.objects.count() == screened.questions.count()
    assert not Run.objects.filter(label_changes__isnull=False).exists()


def test_a_run_that_fails_leaves_the_last_one_in_force(screened, during_the_fit, run_jobs):
    run, before = runs.current(screened), verdicts(screened)
    assert during_the_fit(screened, lambda: 1 / 0).status == Job.Status.FAILED
    assert (runs.current(screened), verdicts(screened)) == (run, before)
    runs.request(screened)
    run_jobs()
    assert not screened.runs.filter(published_at=None).exists()


def test_correcting_a_gold_key_rescores_everyone(screened, actor, run_jobs):
    key = screened.gold.first()
    other = next(label for label in ("option 1", "option 2") if label not in key.accepted)
    before = verdicts(screened, "gold_accuracy")
    gold.set_keys(screened, {key.question.external_id: [other]}, actor)
    run_jobs()
    after = verdicts(screened, "gold_accuracy")
    for name, label in key.question.answers.values_list("worker__external_id", "label"):
        gained = (label == other) - (label in key.accepted)
        assert after[name] - before[name] == pytest.approx(gained / screened.gold.count())


def test_a_submission_is_judged_at_once_and_a_refit_follows(screened):
    verdict = submit(screened, "late", count=60)
    stored = screened.verdicts.get(worker__external_id="late")
    assert (stored.value, stored.answers, stored.gold_answers) == ("exclude", 60, 24)
    assert verdict.value == "exclude"
    assert {each.answers for each in Estimate.objects.of(screened)} == {31}
    assert runs.latest_job(screened).status == Job.Status.QUEUED


def test_a_submission_before_any_screening_is_kept_and_a_repeat_changes_nothing(project, run_jobs):
    names.question_ids(project, ["a", "b"])
    submit(project, "first")
    submit(project, "first", "option 2")
    assert set(Estimate.objects.of(project).values_list("label", "answers")) == {("option 1", 1)}
    run_jobs()
    assert verdicts(project, "answers") == {"first": 2}


def test_answers_submitted_during_a_fit_are_in_the_published_run(screened, during_the_fit):
    during_the_fit(screened, lambda: submit(screened, "late"))
    assert verdicts(screened, "answers")["late"] == 20
    assert Estimate.objects.of(screened).filter(answers=31).count() == 20
    assert runs.current(screened).live_answers == 20


def test_a_reinstatement_during_a_fit_is_not_overwritten(screened, cheat, actor, during_the_fit):
    mine = Verdict.objects.filter(pk=cheat.pk)
    during_the_fit(screened, lambda: decisions.reinstate(mine, actor, "A broken screen."))
    assert mine.get().value == "probation"


def test_rows_removed_during_a_fit_do_not_fail_it(screened, during_the_fit):
    def remove():
        Question.objects.filter(external_id="q01").delete()
        Worker.objects.filter(external_id="w01").delete()

    assert during_the_fit(screened, remove).status == Job.Status.DONE
    assert (screened.verdicts.count(), Estimate.objects.of(screened).count()) == (29, 59)


def test_a_worker_whose_answers_are_gone_leaves_unless_an_operator_decided(screened, cheat, actor, run_jobs):
    decisions.confirm(Verdict.objects.filter(pk=cheat.pk), actor)
    Answer.objects.all().delete()
    run_jobs()
    assert list(screened.verdicts.values_list("pk", "value", "answers")) == [(cheat.pk, "exclude", 0)]


def test_exclusions_are_proposals_unless_the_project_opts_in(screened, actor, run_jobs):
    assert not screened.verdicts.filter(enforced=True).exists()
    projects.update(screened, actor, automatic_enforcement=True)
    run_jobs()
    assert verdicts(screened, "enforced") == verdicts(screened, "certain")
    assert screened.verdicts.filter(enforced=True).exists()
    projects.update(screened, actor, automatic_enforcement=False)
    run_jobs()
    assert not screened.verdicts.filter(enforced=True).exists()


def test_an_enforced_exclusion_whose_answers_are_gone_is_lifted_with_an_event(
    screened, cheat, actor, run_jobs
):
    projects.update(screened, actor, automatic_enforcement=True)
    run_jobs()
    cheat.worker.answers.all().delete()
    runs.request(screened)
    run_jobs()
    told = [json.loads(data) for data in Event.objects.order_by("pk").values_list("data", flat=True)]
    last = [each for each in told if each.get("worker") == cheat.worker.external_id][-1]
    assert (last["previous"], last["verdict"], last["enforced"]) == ("exclude", "probation", False)


def test_a_submission_outlives_an_import_that_held_the_same_answers(project, operator):
    upload = uploads.store(operator, project, answers="question,worker,label\na,first,option 1\n")
    submit(project, "first")
    uploads.undo(operator, upload)
    assert Answer.objects.get().label == "option 1"
