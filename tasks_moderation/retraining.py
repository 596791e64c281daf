"""Training a desk's classifier, and choosing which version is live."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import F, Max, Q
from django.utils import timezone

from tasks_moderation import classifiers, desks, rescoring, scoring
from tasks_moderation.learning import validation
from tasks_moderation.learning.comparison import compare
from tasks_moderation.learning.merging import Strategy
from tasks_moderation.learning.model import Model, TrainingOptions
from tasks_moderation.learning.training import train
from tasks_moderation.models import Classifier, Desk, Label, Posting
from workers.platforms import audit, jobs
from workers.platforms.audit import Actor
from workers.platforms.models import Job

FEWEST_FRESH_LABELS = 20
FRESH_SHARE = 0.05
"""Retraining waits for this many new labels, and for this share of those that the live model learned from."""
VERSIONS_KEPT = 20

TRAINER = Actor("Retraining")

_JOB = "moderation-training"


def labels_needed(desk: Desk) -> validation.LabelsNeeded:
    postings = Posting.objects.filter(desk=desk)
    improper, proper = (postings.filter(label=label).count() for label in (Label.IMPROPER, Label.PROPER))
    return validation.labels_needed(improper, proper, desk.target_recall)


def request(desk: Desk, delay: float = 0) -> Job:
    title = "Training the moderation model"
    return jobs.enqueue(_JOB, desk.pk, title, key=f"{_JOB}:{desk.pk}", delay=delay, desk_id=desk.pk)


def latest_job(desk: Desk) -> Job | None:
    return jobs.latest(f"{_JOB}:{desk.pk}")


def count_labels(desk: Desk, count: int) -> None:
    """Note changed labels, and retrain once they are enough. The desk's lock must be held."""
    desk.fresh_labels += count
    desk.save(update_fields=["fresh_labels"])
    if not desk.retrain_automatically:
        return
    learned = (
        desk.classifiers.filter(pk=desk.live_id or 0).values_list("summary__trained_on", flat=True).first()
    )
    due = learned is None or desk.fresh_labels >= max(FEWEST_FRESH_LABELS, FRESH_SHARE * learned)
    if due and not labels_needed(desk).total:
        request(desk, delay=10)


@transaction.atomic
def go_live(classifier: Classifier, actor: Actor, reason: str = "") -> None:
    """Make a version the live one, which is also how to roll back. Undecided postings are scored again."""
    desk = classifier.desk
    desks.lock(desk)
    if desk.live_id == classifier.pk:
        return
    desk.live, classifier.live_at = classifier, timezone.now()
    desk.save(update_fields=["live"])
    classifier.save(update_fields=["live_at"])
    audit.record(desk.pk, actor, "Made a moderation model live", str(classifier), reason)
    rescoring.request(desk)


@jobs.handler(_JOB, long=True)
def _train(attempt: jobs.Attempt, desk_id: int) -> dict[str, Any]:
    desk = desks.of(desk_id)
    if needed := labels_needed(desk).total:
        return {"live": False, "outcome": f"Training needs more expert labels: {needed}."}
    attempt.progress(0.01, "Reading the postings")
    Desk.objects.filter(pk=desk.pk).update(fresh_labels=F("fresh_labels") - desk.fresh_labels)
    rows = Posting.objects.filter(Q(label__gt="") | Q(crowd_risk__isnull=False), desk=desk)
    labels: list[Any] = list(rows.values_list("pk", "label", "crowd_label"))
    expert = {str(pk): label for pk, label, _ in labels if label}
    crowd = {str(pk): label for pk, _, label in labels if label}
    postings = list(scoring.contents(rows))
    options = TrainingOptions("default", Strategy.named(desk.strategy), desk.target_recall, desk.sensitive)
    model = train(postings, expert, crowd, options=options, progress=attempt.progress)

    desk.refresh_from_db(fields=["live"])
    live = classifiers.live_model(desk)
    if live is None:
        better, outcome = True, "The first model."
    elif live.options.sensitive and not options.sensitive:
        better, outcome = True, "The live model used gender and age, which are now turned off."
    else:
        attempt.progress(0.99, "Comparing it with the live model")
        comparison = compare(model, live, postings, expert)
        better, outcome = comparison.no_worse, comparison.explanation
    result = _store(attempt, desk, model, better, outcome)
    if live and not better and live.options.target_recall != options.target_recall:
        # An operator's new target must not wait for a better model.
        outcome = f"{desk.live}, with the threshold for {options.target_recall:.0%} recall."
        _store(attempt, desk, live.for_recall(options.target_recall, expert), True, outcome)
    return result


def _store(attempt: jobs.Attempt, desk: Desk, model: Model, live: bool, outcome: str) -> dict[str, Any]:
    """Keep a model as the next version. It replaces only the live model that `desk` was read with."""
    data = model.to_bytes()
    summary = asdict(model.summary) | {
        "threshold": model.threshold,
        "target_recall": model.options.target_recall,
    }
    with attempt.writing():
        locked = desks.of(desk.pk)
        desks.lock(locked)
        if locked.live_id != desk.live_id:
            live, outcome = False, "An operator chose another model while this one was being compared."
        version = (desk.classifiers.aggregate(last=Max("version"))["last"] or 0) + 1
        classifier = locked.classifiers.create(version=version, outcome=outcome, summary=summary, data=data)
        if live:
            go_live(classifier, TRAINER, outcome)
        _forget_old_versions(desk)
    return {"version": version, "live": live, "outcome": outcome}


def _forget_old_versions(desk: Desk) -> None:
    """The newest are kept, and so are the last to have been live, however many were refused since."""
    versions = desk.classifiers.values_list("pk", flat=True)
    once_live = versions.filter(live_at__isnull=False).order_by("-live_at")
    desk.classifiers.exclude(pk__in=[*versions[:VERSIONS_KEPT], *once_live[:VERSIONS_KEPT]]).delete()
