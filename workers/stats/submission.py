"""The questions of one submission, laid out like a project's so that the same code can weigh them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workers.stats.choices import FEW_LABELS, REST, Choices
from workers.stats.labelling import label_table
from workers.stats.mixture import evidence, flags, labels, mistakes
from workers.stats.mixture.agreement import Reference
from workers.stats.mixture.habits import Tally, even_shares
from workers.stats.mixture.model import (
    DIFFICULTIES,
    NOT_READING,
    PLAIN,
    Grid,
    Population,
    abilities,
    bounded_exp,
    column,
    log_bell,
    moments,
    weigh_answers,
    weigh_votes,
)
from workers.stats.mixture.votes import Votes
from workers.stats.policy import Policy
from workers.stats.results import LabelTable, QuestionTable
from workers.stats.states import QuestionState


@dataclass(frozen=True)
class LiveAnswer:
    """One answer of a submission, and what is known of its question."""

    question: str
    label: str
    state: bytes = b""
    """The question's; empty if it has no answers yet."""
    options: Collection[str] = ()
    """Empty if they are not known."""
    gold: Collection[str] = ()
    """The accepted labels."""
    seconds: float | None = None
    difficulty_prior: tuple[float, float] | None = None
    """A mean and standard deviation on the mixture's scale, for a question without a state."""


class Submission:
    def __init__(self, answers: Sequence[LiveAnswer], population: Population, scale: Sequence[str]) -> None:
        self._answers, self._population = answers, population
        self._before = before = [_state(each, population) for each in answers]
        offers = [_offer(each, state, population, scale) for each, state in zip(answers, before, strict=True)]
        self._labels = sorted({label for named, _ in offers for label in named}.union(scale))
        code = {label: i for i, label in enumerate(self._labels)}

        # Each cell's `row` is its place among the stored ones, after a blank for those with no votes.
        cells: list[tuple[int, int, int, bool, int]] = []
        stored = 1
        for i, (answer, state, (named, unnamed)) in enumerate(zip(answers, before, offers, strict=True)):
            rows = {label: stored + row for row, label in enumerate(state.labels)}
            stored += len(rows)
            cells += [(i, REST, unnamed, False, 0)] * (unnamed > 0)
            cells += [(i, code[label], 1, label in answer.gold, rows.get(label, 0)) for label in named]
        question, label, size, accepted, row = np.array(cells, dtype=np.intp).reshape(-1, 5).T
        choices = Choices(question, label, size, accepted > 0, len(code), len(code) <= FEW_LABELS)
        chosen = np.array([code[each.label] for each in answers], dtype=np.intp)
        self.votes = Votes(choices, choices.find(np.arange(len(answers)), chosen), np.zeros_like(chosen), 1)
        self.rasch_difficulty = np.array([each.rasch_difficulty for each in before])

        blank = np.zeros((1, len(DIFFICULTIES)), dtype=np.float32)
        self._log_wrong = np.array([each.log_wrong for each in before]).reshape(-1, len(DIFFICULTIES))
        self._log_gain = np.concatenate([blank, *(each.log_gain for each in before)])[row]
        self._honest = np.concatenate([[0.0], *(each.honest for each in before)])[row]
        self._strength = np.array([each.strength for each in before], dtype=float).reshape(-1, 2)
        self._counted = np.array([each.votes for each in before])

        self._rank = mistakes.ranks(np.array([code[each] for each in scale], dtype=np.intp), len(code))
        self._confusion = (
            mistakes.expected_confusion(self._rank) if len(scale) > 1 and choices.shared else None
        )
        class_shares = None
        if code and set(code) <= set(population.labels):
            known = [population.labels.index(each) for each in code]
            class_shares = np.array(population.class_shares)[known]
            self._confusion = np.array(population.confusion)[np.ix_(known, known)]
        self._log_prior = choices.log_prior(class_shares)

    @property
    def one_label(self) -> bool:
        """Whether nearly every answer is the same."""
        counts = Counter(each.label for each in self._answers)
        return max(counts.values(), default=0) > 0.9 * len(self._answers)

    def weigh(self, found: np.ndarray) -> tuple[Grid, Grid]:
        """Add these answers to one worker's `EVIDENCE`. Returns each one's log-likelihoods and habit."""
        votes, population = self.votes, self._population
        joint, difficulty = self._joint()
        truth, hit = joint.sum(axis=1, dtype=float), joint[votes.backs]
        before, tally, keys = self._tallies(found["labels"][0])
        habit = column(tally.habit(votes))
        distraction = column(mistakes.distraction(votes, truth, self._honest, 0.0, self._confusion))
        miss = np.maximum(difficulty - hit, 0)
        log_answers = weigh_answers(hit, miss, column(votes.reach), habit, distraction)
        ignored = votes.gold & np.array([each.set_aside for each in self._before], dtype=bool)
        log_answers[ignored] = 0

        alone = ~votes.gold & (self._counted == 0)
        ease = difficulty @ population.typical_knows
        reference = Reference.of(votes, truth, truth[votes.backs], ease).without(ignored | alone)
        more, sums = evidence.gather(votes, tally, reference, self._rank), found["sums"]
        more["log_answers"], more["log_gold"] = log_answers.sum(axis=0), votes.gold @ log_answers[:, PLAIN]
        more["log_habits"] = tally.log_likelihoods() - before.log_likelihoods()
        evidence.add(sums, more)
        evidence.note_labels(found, tally, keys, self._labels)
        easiest, checked = found["easiest"][found["easiest"]["ease"] > 0], reference.checkable
        ease = np.concatenate([easiest["ease"], ease[checked]])
        missed = np.concatenate([easiest["missed"], ~reference.agreed[checked]])
        evidence.note_easiest(found, np.zeros(len(ease), dtype=np.intp), ease, missed)

        ability, _ = abilities(sums["log_answers"][:, PLAIN], population)
        flags.note_surprises(sums, votes, reference, ability, population, np.zeros(len(votes), dtype=bool))
        seconds = np.array([each.seconds for each in self._answers], dtype=float)
        flags.note_speed(sums, votes, seconds, np.array([each.log_seconds for each in self._before]))
        return log_answers, habit

    def vote(self, belief: np.ndarray, log_answers: Grid, habit: Grid, voice: float) -> None:
        """Count the answers, each with the weight that its worker has without it."""
        votes = self.votes
        others = belief.astype(np.float32).repeat(len(votes), axis=0)
        others[:, :NOT_READING] -= log_answers
        if_right, if_wrong = weigh_votes(others, column(votes.reach), habit)
        gain = voice * np.log(if_right / if_wrong)
        self._log_wrong += voice * np.log(if_wrong)
        self._log_gain[votes.backs] += gain
        self._strength += labels.strengths(gain)
        self._honest[votes.cell] += voice * (1 - np.exp(belief[0, NOT_READING]))
        self._counted += voice

    def tables(self, policy: Policy) -> tuple[QuestionTable, LabelTable]:
        choices, before = self.votes.choices, self._before
        difficulty, difficulty_se = moments(np.log(self._joint()[1]), DIFFICULTIES)
        names = [each.question for each in self._answers]
        count = np.array([each.answers + 1 for each in before], dtype=np.intp)
        rasch_se = np.array([each.rasch_difficulty_se for each in before])
        by_mixture = policy.method == "mixture"
        questions = QuestionTable(
            question=names,
            gold=choices.keys > 0,
            difficulty=difficulty if by_mixture else self.rasch_difficulty,
            difficulty_se=difficulty_se if by_mixture else rasch_se,
            mixture_difficulty=difficulty,
            mixture_difficulty_se=difficulty_se,
            rasch_difficulty=self.rasch_difficulty,
            answers=count,
            flags=[each.flags for each in before],
            likely_label=[each.likely_label for each in before],
            state=self._states(),
        )
        log_weight = labels.log_support(choices, self._log_wrong, self._log_gain) + self._log_prior
        log_weight += mistakes.lure_support(choices, self._honest, self._population.lure)
        truth = labels.calibrated(choices, log_weight, self._strength, self._population.dependence)
        return questions, label_table(names, self._labels, choices, truth, self._counted, count)

    def _states(self) -> list[bytes]:
        choices = self.votes.choices
        names = [self._labels[each] for each in choices.label.tolist()]
        return [
            state._replace(
                answers=state.answers + 1,
                options=int(choices.options[i]),
                votes=self._counted[i],
                strength=self._strength[i],
                log_wrong=self._log_wrong[i],
                log_gain=self._log_gain[cells],
                honest=self._honest[cells],
                labels=names[cells],
            ).to_bytes()
            for i, state in enumerate(self._before)
            for cells in [choices.named(i)]
        ]

    def _joint(self) -> tuple[Grid, Grid]:
        """Cell × difficulty probabilities, and their sums by question."""
        choices = self.votes.choices
        joint = self._log_gain + self._log_wrong[choices.question] + column(self._log_prior)
        joint = bounded_exp(joint - choices.highest(joint.max(axis=1))[choices.question, None])
        difficulty = np.add.reduceat(joint, choices.start)
        total = difficulty.sum(axis=1, keepdims=True)
        return joint / total[choices.question], difficulty / total

    def _tallies(self, kept: np.ndarray) -> tuple[Tally, Tally, np.ndarray]:
        """The worker's labels before and after these answers, and their keys. These answers' come first."""
        choices, keys = self.votes.choices, evidence.label_keys(self._labels).tolist()
        kept = kept[kept["expected"] > 0]
        keys += [key for key in kept["key"].tolist() if key not in keys]
        entry = np.array([keys.index(key) for key in kept["key"].tolist()], dtype=np.intp)
        size, named = len(keys), choices.label != REST
        count, expected = (
            np.bincount(entry, kept[name], size).astype(float) for name in ("count", "expected")
        )
        before = Tally(np.zeros(size, dtype=np.intp), np.arange(size), count, expected, 1)
        count = count + np.bincount(self.votes.label, minlength=size)
        expected = expected + np.bincount(choices.label[named], even_shares(choices)[named], size)
        expected += np.bincount(self.votes.label, self.votes.wide, size)
        return before, replace(before, count=count, expected=expected), np.array(keys, dtype=np.uint32)


def _state(answer: LiveAnswer, population: Population) -> QuestionState:
    if answer.state:
        return QuestionState.from_bytes(answer.state)
    mean, sd = answer.difficulty_prior or (0.0, population.difficulty_sd)
    return QuestionState(
        answers=0,
        options=0,
        set_aside=False,
        rasch_difficulty=np.nan,
        rasch_difficulty_se=np.nan,
        log_seconds=np.nan if population.log_seconds is None else population.log_seconds,
        votes=0.0,
        strength=np.zeros(2),
        log_wrong=log_bell(float(mean), float(sd)),
        log_gain=np.zeros((0, len(DIFFICULTIES)), dtype=np.float32),
        honest=np.zeros(0),
        labels=(),
    )


def _offer(
    answer: LiveAnswer, state: QuestionState, population: Population, scale: Sequence[str]
) -> tuple[list[str], int]:
    """The labels that get a cell, and how many options are left over."""
    used = {answer.label, *answer.gold, *state.labels}
    known = used.union(answer.options or (() if answer.state else population.labels or scale))
    options = len(known) if answer.options else max(len(known), state.options or round(population.options))
    named = known if len(known) <= FEW_LABELS else used
    return sorted(named), max(options, 2) - len(named)
