"""Workers' reports, which send a posting back to a moderator."""

from functools import partial

from django.db import transaction

from tasks_moderation import announcements, desks, intake, scoring
from tasks_moderation.learning.red_flags import DEFAULT_RULES
from tasks_moderation.models import Desk, Posting
from workers.hits.reports import ReportForm
from workers.platforms.audit import Actor
from workers.projects.models import Project, Question, Worker

REASON_LENGTH = 2000


@transaction.atomic
def file(posting: Posting, worker: Worker, reason: str) -> Posting:
    """Force a review of the current version, and return it. Each worker can do so once for a version."""
    desk = posting.desk
    desks.lock(desk)
    posting = intake.current(desk, [posting.external_id])[posting.external_id]
    _, new = posting.reports.get_or_create(worker=worker, defaults={"reason": reason[:REASON_LENGTH]})
    if new and posting.status != Posting.Status.REJECTED:
        before, count = posting.status, posting.reports.count()
        posting.triggers["report"] = (
            f"{'A worker has' if count == 1 else f'{count:,} workers have'} reported it."
        )
        scoring.place(desk, posting)
        posting.save(update_fields=["triggers", *scoring.PLACED_FIELDS])
        if posting.status != before:
            announcements.announce(desk, announcements.SCORED, [posting])
    return posting


def form_for(project: Project) -> ReportForm | None:
    """The form behind "Report this task" on a project's worker pages."""
    desk = Desk.objects.filter(pk=project.platform_id)
    stored = list(desk.order_by("rules__pk").values_list("crowd_project", "rules__slug", "rules__name"))
    if stored and stored[0][0] == project.pk:
        return None
    rules = [row[1:] for row in stored if row[1]] if stored else [(r.slug, r.name) for r in DEFAULT_RULES]
    reasons = [*rules, ("other", "Something else")]
    return ReportForm(reasons=reasons, receive=partial(_from_a_page, project, dict(reasons)))


def _from_a_page(
    project: Project, reasons: dict[str, str], worker: Worker, question: Question, reason: str, comment: str
) -> None:
    posting = Posting.objects.filter(project=project).current().last()
    if posting is None:
        # The project was never submitted as a posting, but its report must still reach a moderator.
        arrival = intake.Arrival(
            f"project:{project.slug}",
            project.name,
            project.instructions[: intake.MAX_TEXT // 2],
            project=project.slug,
        )
        [posting] = intake.receive(desks.of(project.platform_id), [arrival], Actor("A worker’s report"))
    about = f"On the question “{question.text[:300] or question.external_id}”"
    file(posting, worker, "\n".join(filter(None, [reasons.get(reason, reason), about, comment])))
