"""Workers' accuracy in ordinary HITs and in those made easier for them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from django.db.models import Q

from workers.projects.models import Answer, Project


@dataclass
class Score:
    right: int = 0
    answers: int = 0

    @property
    def share(self) -> float | None:
        return self.right / self.answers if self.answers else None


@dataclass
class BeforeAndAfter:
    before: Score = field(default_factory=Score)
    after: Score = field(default_factory=Score)


def before_and_after(project: Project, worker_ids: Collection[int]) -> dict[int | None, BeforeAndAfter]:
    """By worker, and under None for those together who have both a before and an after.

    Right means matching the gold key, or a finished label on which somebody else has voted too.
    """
    eased = set(
        project.assignments.filter(worker__in=worker_ids, redirected=True).values_list("batch", flat=True)
    )
    settled = Q(question__opening__finished_label__gt="", question__opening__votes__gt=1)
    answers = Answer.objects.of(project).filter(
        settled | Q(question__gold__isnull=False), worker__in=worker_ids
    )
    scores: dict[int | None, BeforeAndAfter] = defaultdict(BeforeAndAfter)
    for worker, batch, label, accepted, finished in answers.values_list(
        "worker", "batch", "label", "question__gold__accepted", "question__opening__finished_label"
    ):
        score = scores[worker].after if batch in eased else scores[worker].before
        score.answers += 1
        score.right += label in (accepted or [finished])
    both = [each for each in scores.values() if each.before.answers and each.after.answers]
    scores[None] = BeforeAndAfter(
        _pooled([each.before for each in both]), _pooled([each.after for each in both])
    )
    return scores


def _pooled(scores: list[Score]) -> Score:
    return Score(sum(each.right for each in scores), sum(each.answers for each in scores))
