"""Verdicts between screenings: under another policy, or after one more submission."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from workers.formats.errors import InputError
from workers.stats import published
from workers.stats.answers import Floats
from workers.stats.choices import FEW_LABELS, REST, Choices
from workers.stats.judging import judge
from workers.stats.labelling import label_table
from workers.stats.mixture import evidence, flags, mistakes
from workers.stats.mixture.agreement import Reference
from workers.stats.mixture.habits import Tally, even_shares, stories
from workers.stats.mixture.model import (
    ABILITIES,
    DIFFICULTIES,
    NOT_READING,
    PLAIN,
    Grid,
    Population,
    bounded_exp,
    column,
    log_normalise,
    moments,
    trusted_belief,
    weigh_answers,
    weigh_votes,
)
from workers.stats.mixture.votes import Votes
from workers.stats.policy import Policy
from workers.stats.results import LabelTable, QuestionTable, WorkerTable
from workers.stats.states import MARK, QuestionState, load_marks, load_workers, store_published, thinned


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


class Absorbed(NamedTuple):
    """One row for the worker, and one for each answer's question in the order given."""

    workers: WorkerTable
    questions: QuestionTable
    labels: LabelTable


def reconsider(
    workers: Sequence[str], states: Sequence[bytes], population: bytes, policy: Policy
) -> WorkerTable:
    """The verdicts that a screening would have given under this policy. An empty state is a newcomer's."""
    return judge(workers, load_workers(states), states, Population.from_bytes(bytes(population)), policy)


def absorb(
    population: bytes,
    policy: Policy,
    worker: str,
    state: bytes,
    answers: Sequence[LiveAnswer],
    *,
    excluded: bool = False,
    trusted: bool = False,
    scale: Sequence[str] = (),
) -> Absorbed:
    """Judge a worker on one more submission, and add its votes to their questions.

    The worker is compared with each question as it stood before their vote, and no other worker is touched.
    `population` is empty before the first screening, and `state` for a new or reinstated worker.
    """
    if not all(each.label for each in answers) or len({each.question for each in answers}) < len(answers):
        raise InputError("A submission needs a label for each answer, and at most one answer to a question.")
    shared = Population.from_bytes(bytes(population))
    hit = _Hit(answers, shared, scale or shared.scale)
    record = load_workers([state])
    log_answers, habit = hit.weigh(record["mixture"])
    marks = _mark_gold(record, load_marks(state), hit, shared)
    workers = judge([worker], record, [record.tobytes() + marks.tobytes()], shared, policy)

    sums = record["mixture"]["sums"]
    belief = log_normalise(stories(sums["log_answers"], sums["log_habits"]) + shared.log_prior)
    if trusted:
        belief = trusted_belief(sums["log_answers"], shared)
    if not (excluded or (workers.verdict[0] == "exclude" and not trusted)):
        hit.vote(belief, log_answers, habit)
    return Absorbed(workers, *hit.tables(policy))


class _Hit:
    """The questions of one submission, laid out as a whole project's are."""

    def __init__(self, answers: Sequence[LiveAnswer], population: Population, scale: Sequence[str]) -> None:
        self.answers, self.population = answers, population
        self.before = [_state(each, population) for each in answers]
        offers = [
            _offer(each, state, population, scale) for each, state in zip(answers, self.before, strict=True)
        ]
        self.labels = sorted({label for labels, _ in offers for label in labels}.union(scale))
        code = {label: i for i, label in enumerate(self.labels)}

        cells: list[tuple[int, int, int, bool, int]] = []
        stored = 1
        for i, (answer, state, (labels, unnamed)) in enumerate(
            zip(answers, self.before, offers, strict=True)
        ):
            rows = {label: stored + row for row, label in enumerate(state.labels)}
            stored += len(rows)
            cells += [(i, REST, unnamed, False, 0)] * (unnamed > 0)
            cells += [(i, code[label], 1, label in answer.gold, rows.get(label, 0)) for label in labels]
        question, label, size, accepted, row = np.array(cells, dtype=np.intp).reshape(-1, 5).T
        self.choices = choices = Choices(
            question, label, size, accepted > 0, len(code), len(code) <= FEW_LABELS
        )
        chosen = np.array([code[each.label] for each in answers], dtype=np.intp)
        self.votes = Votes(choices, choices.find(np.arange(len(answers)), chosen), np.zeros_like(chosen), 1)
        blank = np.zeros((1, len(DIFFICULTIES)), dtype=np.float32)
        self.log_wrong = np.vstack([blank, *(each.log_wrong for each in self.before)])[1:]
        self.log_gain = np.vstack([blank, *(each.log_gain for each in self.before)])[row]
        self.honest = np.concatenate([[0.0], *(each.honest for each in self.before)])[row]
        self.counted = np.array([each.votes for each in self.before])

        self.rank = mistakes.ranks(np.array([code[each] for each in scale], dtype=np.intp), len(code))
        self.confusion = mistakes.expected_confusion(self.rank) if scale and choices.shared else None
        class_shares = None
        if code and set(code) <= set(population.labels):
            known = [population.labels.index(each) for each in code]
            class_shares = np.array(population.class_shares)[known]
            self.confusion = np.array(population.confusion)[np.ix_(known, known)]
        self.log_prior = column(choices.log_prior(class_shares))

    def weigh(self, found: np.ndarray) -> tuple[Grid, Grid]:
        """Add these answers to a worker's evidence. Returns each one's log-likelihoods and habit."""
        votes, population = self.votes, self.population
        joint, difficulty = self._joint()
        truth, hit = joint.sum(axis=1, dtype=float), joint[votes.backs]
        before, tally, keys = self._tallies(found["labels"][0])
        habit = column(tally.habit(votes))
        distraction = column(mistakes.distraction(votes, truth, self.honest, 0.0, self.confusion))
        log_answers = weigh_answers(
            hit, np.maximum(difficulty - hit, 0), column(votes.reach), habit, distraction
        )

        reference = Reference.of(votes, truth, truth[votes.backs], difficulty @ population.typical_knows)
        more, sums = evidence.gather(votes, tally, reference, self.rank), found["sums"]
        more["log_answers"] = log_answers.sum(axis=0)
        more["log_habits"] = tally.log_likelihoods() - before.log_likelihoods()
        evidence.add(sums, more)
        ability, _ = moments(sums["log_answers"][:, PLAIN] + population.ability_prior, ABILITIES)
        flags.note_surprises(sums, votes, reference, ability, population, np.zeros(len(votes), dtype=bool))
        evidence.note_labels(found, tally, keys, self.labels)
        easiest, checked = found["easiest"][found["easiest"]["ease"] > 0], reference.checkable
        ease = np.concatenate([easiest["ease"], reference.ease[checked]])
        missed = np.concatenate([easiest["missed"], ~reference.agreed[checked]])
        evidence.note_easiest(found, np.zeros(len(ease), dtype=np.intp), ease, missed)
        return log_answers, habit

    def vote(self, belief: np.ndarray, log_answers: Grid, habit: Grid) -> None:
        """Count the answers, each with the weight that its worker has without it."""
        votes = self.votes
        others = belief.astype(np.float32).repeat(len(votes), axis=0)
        others[:, :NOT_READING] -= log_answers
        if_right, if_wrong = weigh_votes(others, column(votes.reach), habit)
        self.log_wrong += np.log(if_wrong)
        self.log_gain[votes.backs] += np.log(if_right / if_wrong)
        self.honest[votes.cell] += 1 - np.exp(belief[0, NOT_READING])
        self.counted += 1

    def tables(self, policy: Policy) -> tuple[QuestionTable, LabelTable]:
        choices, before = self.choices, self.before
        joint, spread = self._joint()
        difficulty, difficulty_se = moments(np.log(spread), DIFFICULTIES)
        ends = [*choices.start[1:].tolist(), len(choices)]
        first = (choices.start + (choices.label[choices.start] == REST)).tolist()
        labels, packed = [self.labels[each] for each in choices.label.tolist()], []
        for i, state in enumerate(before):
            cells = slice(first[i], ends[i])
            after = replace(
                state,
                answers=state.answers + 1,
                options=int(choices.options[i]),
                difficulty=difficulty[i],
                difficulty_se=difficulty_se[i],
                votes=self.counted[i],
                log_wrong=self.log_wrong[i],
                labels=labels[cells],
                log_gain=self.log_gain[cells],
                honest=self.honest[cells],
            )
            packed.append(after.to_bytes())
        names = [each.question for each in self.answers]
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
            state=packed,
        )
        truth = joint.sum(axis=1, dtype=float)
        return questions, label_table(names, self.labels, choices, truth, self.counted, count)

    @property
    def rasch_difficulty(self) -> Floats:
        return np.array([each.rasch_difficulty for each in self.before])

    def _joint(self) -> tuple[Grid, Grid]:
        """Cell × difficulty probabilities, and their sums by question."""
        choices = self.choices
        joint = self.log_gain + self.log_wrong[choices.question] + self.log_prior
        joint = bounded_exp(joint - choices.highest(joint.max(axis=1))[choices.question, None])
        difficulty = np.add.reduceat(joint, choices.start)
        total = difficulty.sum(axis=1, keepdims=True)
        return joint / total[choices.question], difficulty / total

    def _tallies(self, kept: np.ndarray) -> tuple[Tally, Tally, np.ndarray]:
        """The worker's labels before and after this submission, and their keys. This HIT's labels come first."""
        code = {key: i for i, key in enumerate(evidence.label_keys(self.labels).tolist())}
        kept = kept[kept["expected"] > 0]
        entry = np.array([code.setdefault(key, len(code)) for key in kept["key"].tolist()], dtype=np.intp)
        size, named = len(code), self.choices.label != REST
        count, expected = (np.bincount(entry, kept[name], size) * 1.0 for name in ("count", "expected"))
        before = Tally(np.zeros(size, dtype=np.intp), np.arange(size), count, expected, 1)
        offered = np.bincount(self.choices.label[named], even_shares(self.choices)[named], size)
        after = replace(
            before, count=count + np.bincount(self.votes.label, minlength=size), expected=expected + offered
        )
        return before, after, np.array(list(code), dtype=np.uint32)


def _state(answer: LiveAnswer, population: Population) -> QuestionState:
    if answer.state:
        return QuestionState.from_bytes(answer.state)
    mean, sd = answer.difficulty_prior or (0.0, population.difficulty_sd)
    log_wrong = (-0.5 * ((DIFFICULTIES - mean) / sd) ** 2).astype(np.float32)
    nothing = np.zeros((0, len(DIFFICULTIES)), dtype=np.float32)
    return QuestionState(
        0, 0, mean, sd, np.nan, np.nan, np.nan, 0.0, log_wrong, (), nothing, nothing[:, 0], ""
    )


def _offer(
    answer: LiveAnswer, state: QuestionState, population: Population, scale: Sequence[str]
) -> tuple[list[str], int]:
    """The labels that get a cell, and how many options are left over."""
    labels = {answer.label, *answer.gold, *state.labels}
    known = labels.union(answer.options or (() if answer.state else population.labels or scale))
    options = len(known) if answer.options else max(len(known), state.options or round(population.options))
    labels = known if len(known) <= FEW_LABELS else labels
    return sorted(labels), max(options, 2) - len(labels)


def _mark_gold(record: np.ndarray, marks: np.ndarray, hit: _Hit, population: Population) -> np.ndarray:
    """Count the answers in the worker's record, and judge their gold by the published methods."""
    votes = hit.votes
    record["answers"] += len(votes)
    new = np.zeros(np.count_nonzero(votes.gold), MARK)
    if not len(new):
        return marks
    new["difficulty"], new["right"] = hit.rasch_difficulty[votes.gold], votes.right[votes.gold]
    marks, right = np.concatenate([marks, new]), int(new["right"].sum())
    record["gold_answers"] += len(new)
    record["gold_right"] += right
    last = record["published"]
    totals = {"gold_answers": last["gold_answers"] + len(new), "gold_right": last["gold_right"] + right}
    found = published.weigh_one(marks["right"], marks["difficulty"], population.gold_span)
    store_published(record, replace(found, **totals))
    return thinned(marks)
