"""How far a project's live work has come, what it has cost, and what is running out."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from django.db.models import Avg, Count, Exists, OuterRef, Q, Sum
from django.utils import timezone

from workers.formats.report import counted
from workers.hits import choosing, completed
from workers.hits.models import Assignment, Opening, WorkSettings
from workers.platforms import compiled
from workers.projects.models import Project
from workers.screening.models import Standing, Verdict
from workers.stats.routing.profile import Profile, difficulty_for

Kind = Opening.Kind

ACTIVE_FOR = timedelta(days=7)

_MOST_OF_THE_GOLD = 0.8
_FEWEST_EASY_GOLD = 4
_HITS_OF_EASY_WORK = 2
_MOST_AVERAGED = 1_000


@dataclass(frozen=True)
class Stock:
    """The project's questions that have options."""

    work: int
    open: int
    finished: int
    gold: int
    practice: int
    wanted: int
    open_votes: int
    finished_votes: int

    @property
    def given_up(self) -> int:
        """Closed without a label, because too many workers could not answer."""
        return self.work - self.open - self.finished

    @property
    def votes_per_label(self) -> float | None:
        return self.finished_votes / self.finished if self.finished else None


def stock(project: Project) -> Stock:
    is_open, finished = Q(wanted__gt=0), ~Q(finished_label="")
    sums = project.openings.aggregate(
        _all=Count("*"),
        _open=Count("pk", filter=is_open),
        _finished=Count("pk", filter=finished),
        _wanted=Sum("wanted", default=0),
        _open_votes=Sum("votes", filter=is_open, default=0),
        _finished_votes=Sum("votes", filter=finished, default=0),
    )
    counts = {name.removeprefix("_"): count for name, count in sums.items()}
    gold, practice = (project.openings.filter(kind=kind).count() for kind in (Kind.GOLD, Kind.PRACTICE))
    return Stock(counts.pop("all") - gold - practice, gold=gold, practice=practice, **counts)


def under_way(project: Project) -> int:
    unsubmitted = project.assignments.filter(submitted_at=None)
    return unsubmitted.filter(status=Assignment.Status.OPEN, expires_at__gt=timezone.now()).count()


def cost_to_finish(settings: WorkSettings, left: Stock, done: completed.Totals) -> tuple[int, Decimal]:
    """Roughly the answers still to pay for, and their price, if votes and gold go on as they have."""
    per_label = left.votes_per_label or 0
    if per_label > settings.max_overlap:  # Those were imported, and say nothing of live work.
        per_label = (settings.min_overlap + settings.max_overlap) / 2
    votes = max(left.wanted, left.open * per_label - left.open_votes)
    gold_share = settings.first_gold_share if left.gold else 0
    if done.answers > done.gold_answers:
        gold_share = done.gold_answers / done.answers
    answers = round(votes / (1 - gold_share))
    return answers, round(answers * settings.price_per_answer, 2)


@dataclass(frozen=True)
class EasyWork:
    """What is left that a typical redirected worker should get right at the project's success rate."""

    difficulty: float
    open: int
    gold: int


def easy_work(project: Project, settings: WorkSettings) -> EasyWork | None:
    """None while nobody is redirected."""
    by_hand = project.participations.filter(redirected=True, sent_to=None).values_list("worker", flat=True)
    verdicts = project.verdicts.filter(enforced=False).values_list("pk", flat=True)
    # Asked apart, each is found from an index.
    sides = [
        verdicts.filter(value=Standing.REDIRECT),
        verdicts.filter(worker__in=list(by_hand[:_MOST_AVERAGED])),
    ]
    ids = [pk for side in sides for pk in side[:_MOST_AVERAGED]]
    redirected = Verdict.objects.filter(compiled.among("pk", ids))
    typical = redirected.aggregate(ability=Avg("mixture_ability"), ability_se=Avg("mixture_ability_se"))
    if typical["ability"] is None:
        return None
    limit = difficulty_for(Profile(**typical), settings.redirect_success, choosing.usual_options(project))
    easy = project.openings.filter(difficulty__lte=limit)
    return EasyWork(limit, easy.filter(wanted__gt=0).count(), easy.filter(kind=Kind.GOLD).count())


def shortages(project: Project, settings: WorkSettings, easy: EasyWork | None) -> Iterator[str]:
    """Warnings for an operator. A project with nothing open has none."""
    if not project.openings.filter(wanted__gt=0).exists():
        return
    gold = project.openings.filter(kind=Kind.GOLD).count()
    if easy and easy.open < _HITS_OF_EASY_WORK * settings.hit_size:
        then = "turned away" if settings.success_floor else "given the easiest of the rest"
        yield (
            f"Easy work is running out: a typical redirected worker has "
            f"{counted(easy.open, 'open question')} within reach, and will then be {then}. "
            "Add easier questions, or send them to an easier project."
        )
    if not gold:
        yield "There is no hidden gold, so workers are judged only by how they agree. Add some gold."
        return
    if easy and easy.gold < _FEWEST_EASY_GOLD:
        yield (
            f"Easy gold is running out: {easy.gold} of the gold questions suit a typical redirected worker. "
            "Easy gold is what tells a weak worker from a random one."
        )
    most = _MOST_OF_THE_GOLD * gold
    # Apart, so that this is read from the listing index alone.
    busiest = list(project.verdicts.filter(answers__gte=most).values_list("pk", flat=True))
    seen_most = Verdict.objects.filter(compiled.among("pk", busiest), gold_answers__gte=most, enforced=False)
    active = project.participations.filter(last_submitted_at__gt=timezone.now() - ACTIVE_FOR)
    if count := seen_most.filter(Exists(active.filter(worker=OuterRef("worker")))).count():
        yield (
            f"Gold is running out: {counted(count, 'active worker')} answered most of the "
            f"{counted(gold, 'gold question')}. Gold never repeats, so after that they are judged "
            "only by how they agree with others."
        )
