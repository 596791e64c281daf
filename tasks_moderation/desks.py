"""Opening and locking a platform's desk."""

from django.db import transaction
from django.db.models import QuerySet

from tasks_moderation.learning.red_flags import DEFAULT_RULES
from tasks_moderation.models import Desk, Rule
from workers.platforms import compiled


def of(platform_id: int) -> Desk:
    """The platform's desk, which starts with the default rules."""
    if stored := _stored(platform_id):
        return stored[0]
    with transaction.atomic():
        desk, created = Desk.objects.get_or_create(platform_id=platform_id)
        if created:
            Rule.objects.bulk_create(
                Rule(
                    desk=desk,
                    slug=rule.slug,
                    name=rule.name,
                    explanation=rule.explanation,
                    red_flags="\n".join(rule.red_flags),
                    hard_phrases="\n".join(rule.hard_phrases),
                )
                for rule in DEFAULT_RULES
            )
    return desk


@compiled.query
def _stored(platform_id: int) -> QuerySet[Desk]:
    return Desk.objects.filter(pk=platform_id)


def lock(desk: Desk) -> None:
    """Hold and re-read the desk. Whatever writes its postings starts here, before any project's lock."""
    desk.refresh_from_db(from_queryset=Desk.objects.select_for_update(no_key=True))
