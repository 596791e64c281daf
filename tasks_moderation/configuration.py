"""An operator's changes to the desk's settings and rules, with what each sets off."""

from typing import Any

from django.db import transaction

from tasks_moderation import crowd_review, desks, rescoring, retraining
from tasks_moderation.models import Desk, Rule
from workers.platforms import audit, changes
from workers.platforms.audit import Actor

_SHAPE_THE_MODEL = {"target_recall", "strategy", "sensitive"}


@transaction.atomic
def update(desk: Desk, actor: Actor, **fields: Any) -> None:
    desks.lock(desk)
    changed = changes.save(desk, fields, desk.pk, actor, "Changed moderation settings", str(desk))
    if _SHAPE_THE_MODEL & changed and not retraining.labels_needed(desk).total:
        retraining.request(desk)
    if "review_first_posting" in changed:
        rescoring.request(desk)
    if "crowd_per_day" in changed:
        crowd_review.request_daily_share(desk, delay=0)


@transaction.atomic
def save_rule(rule: Rule, actor: Actor) -> None:
    action = "Changed a moderation rule" if rule.pk else "Added a moderation rule"
    rule.save()
    _rules_changed(rule, actor, action)


@transaction.atomic
def delete_rule(rule: Rule, actor: Actor) -> None:
    """Past rejections keep the words that they were sent with."""
    rule.delete()
    _rules_changed(rule, actor, "Deleted a moderation rule")


def _rules_changed(rule: Rule, actor: Actor, action: str) -> None:
    desks.lock(rule.desk)
    audit.record(rule.desk_id, actor, action, rule.name)
    rescoring.request(rule.desk)
    crowd_review.show_rules(rule.desk, actor)
