"""Fit the mixture by belief propagation, so that no vote is part of the consensus that judges it."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from workers.stats import cores
from workers.stats.answers import Floats, Mask
from workers.stats.mixture import blocks, mistakes
from workers.stats.mixture.habits import Tally, stories
from workers.stats.mixture.labels import strengths
from workers.stats.mixture.model import (
    ABILITIES,
    BIAS_COST,
    BIASED,
    DIFFICULTIES,
    NOT_READING,
    ONES,
    PLAIN,
    WORKERS_AT_A_TIME,
    Grid,
    Population,
    bounded,
    bounded_exp,
    column,
    log_normalise,
    probabilities,
    scaled,
    trusted_belief,
    weigh_answers,
    weigh_by_belief,
)
from workers.stats.mixture.votes import Run, Votes, summing

_MOST_ROUNDS = 25
_SETTLED = 1.5e-3
"""The mean change in answers' chances of being right, and voters' of being honest, that ends the fit."""


class Fit:
    """Beliefs about every voter and question, which `run` brings to agreement."""

    def __init__(self, votes: Votes, rank: Floats, difficulty_prior: Floats, tally: Tally) -> None:
        """`difficulty_prior` has a (mean, sd) row per question, NaN for none."""
        choices = votes.choices
        self.rank = rank
        self.population = Population()
        self.class_shares: Floats | None = None
        self.confusion = mistakes.expected_confusion(rank) if choices.shared else None
        self.share = np.ones(len(votes))
        """Per answer: 1, or its part of the one vote that a ring has."""
        self.muted = np.zeros(len(votes), dtype=bool)
        """Per answer: whether it is no vote. Its voter is still one of the crowd that the priors describe."""
        self.ignored = np.zeros(len(votes), dtype=bool)
        """Per answer: whether it is no evidence on its voter."""
        self.trusted = np.zeros(0, dtype=np.intp)
        """Voters."""

        self.log_answers = np.zeros((len(votes), NOT_READING), dtype=np.float32)
        """Each answer's `weigh_answers`."""
        self.agreement = np.zeros(len(votes))
        """Per answer: its chance of being right, by gold or by the other votes."""
        self.ease = np.zeros(len(votes))
        """Per answer: the chance that a typical honest worker knows, by the other votes."""
        self.log_wrong = np.zeros((len(choices.start), len(DIFFICULTIES)), dtype=np.float32)
        """Per question: the prior of its difficulty, and the likelihood of its votes if all are wrong."""
        self.log_gain = np.zeros((len(choices), len(DIFFICULTIES)), dtype=np.float32)
        """Per cell: what it adds to `log_wrong` if it is the true one. Only `recount` sets the two."""
        self.difficulty = np.zeros(self.log_wrong.shape, dtype=np.float32)
        self.truth = choices.normalise(choices.log_prior())
        """Per cell: its chance of being the true one."""
        self.strength = np.zeros((len(choices.start), 2))
        """Per question: the summed `labels.strengths` of its votes."""

        self._prior, self._started = difficulty_prior, False
        self._shared = len(votes) >= cores.SHARED_FROM
        self._reach = column(votes.reach)
        self._distraction = np.ones_like(self._reach)
        self._blocks = blocks.Block.covering(votes)
        self.recast(votes, tally)

    def recast(self, votes: Votes, tally: Tally) -> None:
        """Take the same answers with other voters. What is believed of each answer carries over."""
        self.votes, self.tally = votes, tally
        self.habits = self.tally.log_likelihoods()
        self._habit = column(self.tally.habit(votes))
        self._by_voter = [
            (rows, summing(votes.voter[rows], votes.voters))
            for rows in cores.shares(len(votes), self._shared)
        ]
        self._weigh_voters()

    def run(self, progress: Callable[[float], None]) -> None:
        if not len(self.votes):
            return
        if not self._started and self.votes.gold.any() and not self.votes.gold.all():
            self._start_from_gold()
        self._started = True
        for done in range(_MOST_ROUNDS):
            honest, change = self.honest, self._sweep()
            self._weigh_voters()
            change = max(change, np.abs(self.honest - honest).mean())
            progress(1 - 0.8 ** (done + 1))
            learned = self.population != Population()
            if learned and change < _SETTLED:
                break
            self._learn()

    def recount(self, muted: Mask) -> None:
        """Form the consensus again without these workers. What is believed of voters stays as it is."""
        self.muted = self.muted | np.pad(muted, (0, self.votes.voters - len(muted)))[self.votes.voter]
        self._sweep(judge=False)

    @property
    def voice(self) -> Floats:
        """Per answer: how much it counts as a vote."""
        return self.share * ~self.muted

    @property
    def honest(self) -> Floats:
        """Per voter."""
        return 1 - np.exp(self.log_belief[:, NOT_READING].astype(float))

    @property
    def honest_votes(self) -> Floats:
        """Per answer: how much it says about where honest answers go."""
        honest = self.honest[self.votes.voter]
        honest *= self.share
        honest[self.muted] = 0
        return honest

    def distraction_by(self, honest_votes: Floats) -> Floats:
        """Each answer's `mistakes.distraction`, were these the honest votes."""
        found = np.empty(len(self.votes))

        def fill(part: Votes, run: Run) -> None:
            own, truth = honest_votes[run.answers], self.truth[run.cells]
            found[run.answers] = mistakes.distraction(part, truth, part.per_cell(own), own, self.confusion)

        self.votes.in_parts(fill)
        return found

    def sum_by_voter(self, rows: Mask) -> Grid:
        """The `log_answers` of these answers."""
        return summing(self.votes.voter[rows], self.votes.voters) @ self.log_answers.compress(rows, axis=0)

    def ability_without(self, rows: Mask) -> Floats:
        """For each of these answers, its voter's ability by their other answers."""
        chosen, prior = np.flatnonzero(rows), self.population.ability_prior.astype(np.float32)

        def ability(some: slice) -> Floats:
            others = self.log_voters.take(self.votes.voter[chosen[some]], axis=0)
            others -= self.log_answers.take(chosen[some], axis=0)
            return probabilities(others[:, PLAIN] + prior) @ ABILITIES

        return cores.in_runs(ability, len(chosen), blocks.SIZE)

    def _start_from_gold(self) -> None:
        """Gold outranks consensus: it alone decides whose votes form the first one."""
        rows, gold = self.votes.gold, self.votes.choices.keys > 0
        votes = self.votes.on(gold)
        alone = Fit(votes, self.rank, self._prior[gold], self.tally)
        alone.share, alone.muted = self.share[rows], self.muted[rows]
        alone._sweep()
        places = np.flatnonzero(rows)

        def take_over(some: slice) -> None:
            self.log_answers[places[some]] = alone.log_answers[some]

        # Shared, since the first writes to so much memory are slow.
        cores.each(take_over, cores.shares(len(places), self._shared), shared=self._shared)
        self._weigh_voters()

    def _weigh_voters(self) -> None:
        sums = cores.each(
            lambda each: each[1] @ self.log_answers[each[0]], self._by_voter, shared=self._shared
        )
        self.log_voters: Grid = reduce(np.add, sums)

        def belief(rows: slice) -> Grid:
            weight = stories(self.log_voters[rows], self.habits[rows]) + self.population.log_prior
            return log_normalise(weight).astype(np.float32)

        self.log_belief: Grid = cores.in_runs(belief, self.votes.voters, WORKERS_AT_A_TIME)

    def _sweep(self, judge: bool = True) -> float:
        """Pass every voter's weight to their questions, and what the other votes say back to them.

        Returns the mean change in `agreement`.
        """
        log_prior = self.votes.choices.log_prior(self.class_shares).astype(np.float32)
        typical = self.population.typical_knows.astype(np.float32)
        beliefs = bounded(self._counted_beliefs())
        honest, not_reading = beliefs[:, :NOT_READING].copy(), np.exp(beliefs[:, NOT_READING])

        def update(block: blocks.Block) -> float:
            rows, cells, questions = block.run
            reach, habit, voter = self._reach[rows], self._habit[rows], self.votes.voter[rows]
            belief = honest.take(voter, axis=0)
            belief -= self.log_answers[rows]
            if_right, if_wrong = weigh_by_belief(np.exp(belief, out=belief), not_reading[voter], reach, habit)
            voice = self.share[rows] * ~self.muted[rows]
            if len(partial := np.flatnonzero(voice < 1)):
                for likelihood in if_right, if_wrong:
                    likelihood[partial] = np.exp(np.log(likelihood[partial]) * column(voice[partial]))
            gain = np.log(if_right / if_wrong)
            log_gain, log_wrong = block.by_cell @ gain, block.by_question @ np.log(if_wrong)
            log_wrong += blocks.log_difficulty_prior(self._prior[questions], self.population.difficulty_sd)

            joint, difficulty = block.joint(log_wrong, log_gain, log_prior[cells])
            total = difficulty @ ONES
            self.truth[cells] = joint @ ONES / total.take(block.cells_by_question.indices)
            self.difficulty[questions] = scaled(difficulty, 1 / total)
            if not judge:
                self.log_gain[cells], self.log_wrong[questions] = log_gain, log_wrong
                self.strength[questions] = block.by_question @ strengths(gain)
                return 0.0

            hit, miss = block.without_each(joint, difficulty, if_right, if_wrong)
            either = hit + miss
            total = either @ ONES
            agreement = hit @ ONES / total
            change = np.abs(self.agreement[rows] - agreement).sum()
            self.agreement[rows], self.ease[rows] = agreement, either @ typical / total
            self.log_answers[rows] = weigh_answers(hit, miss, reach, habit, self._distraction[rows])
            return change

        changes = cores.each(update, self._blocks, shared=self._shared)
        if judge:
            self.log_answers[self.ignored] = 0
        return sum(changes) / max(len(self.votes), 1)

    def _counted_beliefs(self) -> Grid:
        beliefs = self.log_belief.copy()
        beliefs[self.trusted] = trusted_belief(self.log_voters[self.trusted], self.population)
        return beliefs

    def _learn(self) -> None:
        votes, own = self.votes, self.honest_votes

        def counts(part: Votes, run: Run) -> tuple:
            choices, truth, honest = part.choices, self.truth[run.cells], part.per_cell(own[run.answers])
            voted = choices.total(honest) > 0
            spread = self.difficulty[run.questions] @ DIFFICULTIES**2 @ voted
            if not choices.shared:
                return voted.sum(), spread
            # Gold is often balanced by class on purpose, so it says little about the other questions.
            classes = (voted & (choices.keys == 0)) @ choices.table(truth)
            return voted.sum(), spread, classes, mistakes.confusions(choices, truth, honest)

        voted, spread, *by_label = (
            np.sum(each, axis=0) for each in zip(*votes.in_parts(counts), strict=True)
        )
        if by_label:
            classes, confusions = by_label
            self.confusion = mistakes.learn_confusion(confusions, self.rank)
            self.class_shares = (classes + 10) / (classes + 10).sum()
        self._distraction = column(self.distraction_by(own))
        heard = votes.per_voter(self.share) / np.maximum(self.tally.answers, 1)
        self.population = _population(self.population, heard @ bounded_exp(self.log_belief), spread, voted)


def _population(last: Population, belief: Floats, squared_difficulties: float, questions: int) -> Population:
    """Each estimate is held towards its default, or the honest would drift down and swallow the cheats."""
    default = Population()
    weight, abilities = belief[:NOT_READING], np.append(ABILITIES, ABILITIES + BIAS_COST)
    honest = weight.sum()
    doubt = 3 + 0.05 * honest
    ability = max((weight @ abilities + doubt * default.ability) / (honest + doubt), -1.0)
    variance = (weight @ (abilities - ability) ** 2 + doubt * default.ability_sd**2) / (honest + doubt)
    shares = np.array([belief[PLAIN].sum(), belief[BIASED].sum(), belief[NOT_READING]])
    shares += 10 * np.array(default.stories)
    shares = np.maximum(shares / shares.sum(), 0.03)
    spread = (squared_difficulties + 5 * default.difficulty_sd**2) / (questions + 5)
    return replace(
        last,
        ability=float(ability),
        ability_sd=float(np.sqrt(variance).clip(0.7, 1.6)),
        difficulty_sd=float(np.sqrt(spread).clip(0.7, 2.2)),
        stories=tuple((shares / shares.sum()).tolist()),
    )
