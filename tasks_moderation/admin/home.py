"""What moderation adds to the home page and the menu."""

from collections.abc import Iterator

from django.http import HttpRequest

from tasks_moderation import retraining, scoring
from tasks_moderation.models import Desk
from workers.platforms import home, roles
from workers.platforms.roles import Right
from workers.platforms.templatetags.crowdqc import count_of

home.menu.append(home.Link(40, "Moderation", "admin:crowdqc_moderation_desk_changelist"))


@home.attention.append
def _waiting_postings(request: HttpRequest) -> Iterator[home.Attention]:
    platforms = roles.platform_ids(request, Right.MODERATE)
    for desk in Desk.objects.filter(pk__in=platforms).select_related("platform"):
        queue = desk.postings.queue()
        if not (count := queue.count()):
            continue
        detail = "The riskiest come first."
        if urgent := queue.filter(rank__gte=scoring.URGENT_RANK).count():
            detail = (
                f"{urgent:,} with a worker’s report, a hard rule’s phrase or the text of a rejected posting."
            )
        if not desk.live_id and (needed := retraining.labels_needed(desk).total):
            detail += f" A model can start sorting them after at least {count_of(needed, 'more decision')}."
        where = f" on {desk}" if len(platforms) > 1 else ""
        title = f"{count_of(count, 'posting')} to review{where}"
        yield home.Attention("decision", title, detail, desk.url("review"), "Review postings")
