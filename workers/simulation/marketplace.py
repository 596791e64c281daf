"""A marketplace: workers come, lease HITs, answer and leave, until every question has closed."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache

import numpy as np

from workers.simulation.outcome import Outcome
from workers.simulation.scenarios import Project, World
from workers.stats.answers import Answers, Codes, Mask


class Setup(ABC):
    """A way of running a project. This base keeps the books: answers, leases and exclusions."""

    def __init__(self, project: Project, rng: np.random.Generator) -> None:
        self.project, self.rng = project, rng
        self.is_gold = project.key >= 0
        self.wanted = np.zeros(len(project.key), dtype=np.intp)
        """Per question: the votes that it can take now, leases included."""
        self.leased = np.zeros_like(self.wanted)
        self.votes = np.zeros_like(self.wanted)
        """Per question: the votes that count."""
        self.answers: dict[int, dict[int, int]] = defaultdict(dict)
        """Worker, then question, to label."""
        self.excluded: set[int] = set()
        self._rows: list[tuple[str, str, str, int]] = []

    @abstractmethod
    def compose(self, worker: int, free: Codes, gold: Codes) -> Codes:
        """A HIT from the free and the gold questions that the worker has not seen; empty if none fits."""

    @abstractmethod
    def judge(self, worker: int, questions: Codes, labels: Codes) -> None:
        """Bring `excluded`, `votes` and `wanted` up to date after a submission."""

    @abstractmethod
    def labels(self) -> Codes:
        """The final label of each question, or -1."""

    def catch_up(self) -> None:  # noqa: B027 (optional)
        """Do any background work that is waiting. It may reopen questions."""

    def is_redirected(self, worker: int) -> bool:
        return False

    def free(self, worker: int) -> Codes:
        """The questions with a free slot that the worker has not seen."""
        return self._unseen(worker, self.is_open() & (self.wanted > self.leased))

    def lease(self, worker: int) -> Codes:
        hit = self.compose(worker, self.free(worker), self._unseen(worker, self.is_gold.copy()))
        self.leased[hit] += 1
        return hit

    def submit(self, worker: int, questions: Codes, labels: Codes) -> None:
        self.leased[questions] -= 1
        self.votes[questions] += 1
        self.answers[worker].update(zip(questions.tolist(), labels.tolist(), strict=True))
        now = len(self._rows)
        self._rows += [
            (name(question), name(worker), name(label), now)
            for question, label in zip(questions.tolist(), labels.tolist(), strict=True)
        ]
        self.judge(worker, questions, labels)

    def is_open(self) -> Mask:
        return (self.wanted > 0) & ~self.is_gold

    def table(self, without: Collection[int] = ()) -> Answers:
        """The answers so far. Every question is present, so its code is its number."""
        dropped = set(map(name, without))
        rows = [row for row in self._rows if row[1] not in dropped]
        question, worker, label, submitted_at = zip(*rows, strict=True) if rows else ((), (), (), ())
        options = [name(option) for option in range(self.project.options)]
        return Answers.from_columns(
            question,
            worker,
            label,
            submitted_at=submitted_at,
            gold={name(each): name(self.project.key[each]) for each in np.flatnonzero(self.is_gold)},
            options={name(each): options for each in range(len(self.wanted))},
        )

    def _unseen(self, worker: int, among: Mask) -> Codes:
        among[list(self.answers.get(worker, ()))] = False
        return np.flatnonzero(among)


@cache
def name(number: int | np.integer) -> str:
    """An id that sorts as its number does."""
    return f"{number:06d}"


def label_codes(names: Iterable[str]) -> Codes:
    return np.array([int(each) if each else -1 for each in names], dtype=np.intp)


def run(world: World, setup: Setup, rng: np.random.Generator) -> Outcome:
    """Work until the project is finished or nobody is left to come."""
    scenario = world.scenario
    arrivals = iter(range(scenario.workers))
    visits = world.stay.copy()
    present: list[int] = []
    holding: dict[int, Codes] = {}
    redirections: list[tuple[int, Codes]] = []
    while holding or setup.is_open().any():
        while len(present) < scenario.at_once and (newcomer := next(arrivals, None)) is not None:
            present.append(newcomer)
        if not present:
            break
        worker = present[rng.integers(len(present))]
        if (hit := holding.pop(worker, None)) is not None:
            setup.submit(worker, hit, world.answer(worker, hit))
            if not holding and not setup.is_open().any():
                setup.catch_up()
        if worker in setup.excluded or not visits[worker]:
            present.remove(worker)
            continue
        visits[worker] -= 1
        there_is_work = len(setup.free(worker)) > 0
        if len(hit := setup.lease(worker)):
            holding[worker] = hit
        if there_is_work and setup.is_redirected(worker) and not world.is_cheat[worker]:
            redirections.append((worker, hit[~setup.is_gold[hit]]))
    setup.catch_up()
    return _count(world, setup, redirections)


def _count(world: World, setup: Setup, redirections: list[tuple[int, Codes]]) -> Outcome:
    worked = world.hits > 0
    excluded = np.isin(np.arange(len(worked)), list(setup.excluded))
    answered = np.array([each for given in setup.answers.values() for each in given], dtype=np.intp)
    marks = defaultdict(list)
    for worker, hit in redirections:
        for question in hit:
            marks[worker].append(setup.answers[worker][question] == world.truth[question])
    return Outcome(
        questions=world.scenario.questions,
        labels_right=int(np.sum((setup.labels() == world.truth)[~setup.is_gold])),
        left_open=int(setup.is_open().sum()),
        paid=len(answered),
        paid_gold=int(setup.is_gold[answered].sum()),
        honest=int(np.sum(worked & ~world.is_cheat)),
        honest_excluded=int(np.sum(excluded & ~world.is_cheat)),
        cheats=int(np.sum(worked & world.is_cheat)),
        cheats_excluded=int(np.sum(excluded & world.is_cheat)),
        cheat_hits=int(world.hits[world.is_cheat].sum()),
        redirected=len(marks),
        redirected_shares_right=float(sum(map(np.mean, marks.values()))),
        redirected_answers=sum(map(len, marks.values())),
        redirected_requests=len(redirections),
        turned_away=sum(not len(hit) for _, hit in redirections),
    )
