"""crowdqc's own set-up: the site's routing, live updates and refits, with arrays in place of the database."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from workers.simulation.marketplace import Setup, label_codes, name
from workers.simulation.scenarios import Project
from workers.stats.answers import Codes
from workers.stats.live import LiveAnswer, absorb
from workers.stats.policy import Policy
from workers.stats.results import LabelTable, QuestionTable, WorkerTable
from workers.stats.routing.candidates import Candidates, GoldCandidates
from workers.stats.routing.difficulty import Difficulties, difficulty_prior
from workers.stats.routing.hit import Plan, compose_hit, plan_hit
from workers.stats.routing.overlap import refit_due, votes_wanted
from workers.stats.routing.policy import RoutingPolicy
from workers.stats.routing.profile import Profile
from workers.stats.screening import screen


class Routed(Setup):
    """Runs with automatic enforcement and no operator, so only certain exclusions stop a worker."""

    def __init__(self, project: Project, rng: np.random.Generator, routing: RoutingPolicy) -> None:
        super().__init__(project, rng)
        self.routing, self.policy = routing, Policy()
        size = len(project.key)
        self.wanted[:] = routing.min_overlap
        self.profiles: dict[int, Profile] = defaultdict(Profile)
        self.prior = difficulty_prior(project.hints, project.groups)
        self.difficulty = Difficulties(self.prior.mean.copy(), self.prior.sd.copy())
        self.confidence, self._tie = np.zeros(size), np.zeros(size, dtype=bool)
        self._label = np.full(size, -1)
        self._population = b""
        self._worker_states: dict[int, bytes] = defaultdict(bytes)
        self._question_states = [b""] * size
        self._fitted_answers = self._new_answers = 0

    def compose(self, worker: int, free: Codes, gold: Codes) -> Codes:
        profile = self.profiles[worker]
        plan = plan_hit(self.routing, profile, self.project.options)
        gold = self.rng.permutation(gold)[: plan.gold_reach]
        hidden = GoldCandidates(gold, self.difficulty.mean[gold], self.project.key[gold])
        hit = compose_hit(self.routing, profile, plan, self._fetch(plan, free), hidden, self.rng)
        return np.array(hit, dtype=np.intp)

    def judge(self, worker: int, questions: Codes, labels: Codes) -> None:
        options = [name(option) for option in range(self.project.options)]
        answers = [
            LiveAnswer(
                name(question),
                name(label),
                self._question_states[question],
                options,
                gold=[name(self.project.key[question])] if self.is_gold[question] else (),
                difficulty_prior=(self.prior.mean[question], self.prior.sd[question]),
            )
            for question, label in zip(questions.tolist(), labels.tolist(), strict=True)
        ]
        if self.profiles[worker].verdict == "exclude":
            self.votes[questions] -= 1
        state, excluded = self._worker_states[worker], worker in self.excluded
        self._store(*absorb(self._population, self.policy, name(worker), state, answers, excluded=excluded))
        self._new_answers += len(answers)
        if refit_due(self._fitted_answers, self._new_answers):
            self.catch_up()

    def catch_up(self) -> None:
        if not self._new_answers:
            return
        project, answers = self.project, self.table()
        self.prior = difficulty_prior(project.hints, project.groups, prior=self.prior, fitted=self.difficulty)
        priors = dict(zip(answers.questions, zip(self.prior.mean, self.prior.sd, strict=True), strict=True))
        excluded = [name(each) for each in self.excluded]
        screening = screen(answers, self.policy, excluded=excluded, difficulty_prior=priors)
        self._population = screening.population
        self._store(screening.workers, screening.questions, screening.labels)
        self._fitted_answers, self._new_answers = len(answers), 0

    def labels(self) -> Codes:
        return self._label

    def is_redirected(self, worker: int) -> bool:
        return self.profiles[worker].is_redirected

    def _fetch(self, plan: Plan, free: Codes) -> Candidates:
        """The bounded queries that a plan asks of the database."""
        difficulty = self.difficulty.mean
        free = free[np.argsort(difficulty[free], kind="stable")]
        found = []
        voted = self.votes[free] > 0
        for pool, reach in (free[voted], plan.reach), (free[~voted], plan.new_reach):
            middle = int(np.searchsorted(difficulty[pool], plan.target))
            found.append(pool[max(middle - reach, 0) : middle + reach])
        ids = np.concatenate(found)
        options = np.full(len(ids), float(self.project.options))
        votes = self.votes[ids].astype(float)
        return Candidates(ids, difficulty[ids], self.difficulty.sd[ids], options, votes, self.confidence[ids])

    def _store(self, workers: WorkerTable, questions: QuestionTable, labels: LabelTable) -> None:
        for row, worker in enumerate(map(int, workers.worker)):
            self._store_worker(worker, workers, row)
        ids = label_codes(questions.question)
        for question, state in zip(ids.tolist(), questions.state, strict=True):
            self._question_states[question] = state
        self.difficulty.mean[ids] = questions.mixture_difficulty
        self.difficulty.sd[ids] = questions.mixture_difficulty_se
        self._label[ids] = label_codes(labels.label)
        self.confidence[ids], self._tie[ids] = np.nan_to_num(labels.confidence), labels.tie
        self.wanted = votes_wanted(self.routing, self.votes, self.confidence, self._tie)

    def _store_worker(self, worker: int, table: WorkerTable, row: int) -> None:
        if table.certain[row]:
            self.excluded.add(worker)
        before = self.profiles[worker]
        after = self.profiles[worker] = replace(
            before,
            verdict="exclude" if worker in self.excluded else table.verdict[row],
            ability=float(table.mixture_ability[row]),
            ability_se=float(table.mixture_ability_se[row]),
            p_fraud=float(table.p_fraud[row]),
            answers=int(table.answers[row]),
            gold_answers=int(table.gold_answers[row]),
        )
        self._worker_states[worker] = table.state[row]
        self.votes[list(self.answers[worker])] += (before.verdict == "exclude") - (after.verdict == "exclude")
