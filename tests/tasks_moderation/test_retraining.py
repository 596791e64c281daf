from dataclasses import replace

from tasks_moderation import classifiers, configuration, intake, retraining
from tasks_moderation.models import Posting
from tests.postings import events, history, receive, text
from workers.platforms.models import Job


def retrain(desk, run_jobs):
    job = retraining.request(desk)
    run_jobs()
    job.refresh_from_db()
    desk.refresh_from_db()
    return job.result


def test_the_first_model_comes_by_itself_once_recall_can_be_measured(desk, actor, run_jobs):
    configuration.update(desk, actor, audit_share=0)
    good, bad = receive(desk, "good"), receive(desk, "bad", text("improper", "new"))
    intake.receive(desk, history(18), actor)
    run_jobs()
    assert (vars(retraining.labels_needed(desk)), desk.classifiers.count()) == (
        {"improper": 1, "proper": 2},
        0,
    )

    intake.receive(desk, history(7, start=18), actor)
    run_jobs()
    assert list(desk.postings.queue()) == [bad]
    released = events(desk, "posting.scored")[-1]
    assert (released["id"], released["decision"]) == (good.external_id, "allow")


def test_retraining_waits_for_enough_new_labels(trained, actor):
    configuration.update(trained, actor, retrain_automatically=True)
    waiting = Job.objects.filter(kind="moderation-training", status="queued")
    intake.receive(trained, history(9, start=100), actor)
    assert not waiting.exists()
    intake.receive(trained, history(1, start=200), actor)
    assert waiting.exists()


def test_a_worse_model_is_held_back_and_a_new_target_takes_effect_without_it(trained, actor, run_jobs):
    first = trained.live_id
    intake.receive(trained, [replace(each, label="") for each in history(150, start=100)], actor)
    for kind, wrong in {"proper": "improper", "improper": "proper"}.items():
        unjudged = Posting.objects.filter(label="", external_id__startswith=kind)
        unjudged.update(crowd_label=wrong, crowd_risk=float(wrong == "improper"))
    result = retrain(trained, run_jobs)
    assert (result["version"], result["live"], trained.live_id) == (2, False, first)

    before = trained.live.summary
    configuration.update(trained, actor, target_recall=0.5)
    assert not retrain(trained, run_jobs)["live"]
    assert trained.live.outcome == "Model 1, with the threshold for 50% recall."
    assert trained.live.summary["auc"] == before["auc"]
    assert classifiers.live_model(trained).options.target_recall == 0.5


def test_rolling_back_scores_with_the_older_model_again(trained, actor, run_jobs):
    first, posting = trained.live, receive(trained, "a", text("improper", "new"))
    risk = posting.risk
    intake.receive(trained, history(20, start=100), actor)
    assert retrain(trained, run_jobs)["live"]
    posting.refresh_from_db()
    assert posting.risk != risk
    retraining.go_live(first, actor)
    run_jobs()
    posting.refresh_from_db()
    assert posting.risk == risk


def test_a_new_target_recall_gets_a_new_model(trained, actor, run_jobs):
    configuration.update(trained, actor, target_recall=0.5)
    run_jobs()
    trained.refresh_from_db()
    assert (trained.live.version, classifiers.live_model(trained).options.target_recall) == (2, 0.5)


def test_the_model_is_read_from_the_database_once(trained):
    assert classifiers.live_model(trained) is classifiers.live_model(trained)


def test_a_new_hard_phrase_calls_back_allowed_postings(trained, actor, run_jobs):
    posting = receive(trained, "a", title="Zeppelin")
    rule = trained.rules.first()
    rule.hard_phrases += "\nzeppelin"
    configuration.save_rule(rule, actor)
    run_jobs()
    assert list(trained.postings.queue()) == [posting]
