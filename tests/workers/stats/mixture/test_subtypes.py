import numpy as np
import pytest
from scipy.special import expit, logit

from tests.answer_sets import from_rows, project
from workers.stats.aggregation import aggregate
from workers.stats.live import LiveAnswer, absorb
from workers.stats.mixture import subtypes
from workers.stats.policy import Policy
from workers.stats.screening import screen

# Each worker's chance of saying "yes": to a yes, to a near miss, and to a plain no.
TWO_LENIENT = [(0.95, 0.95, 0.03)] * 2 + [(0.75, 0.1, 0.1)] * 4
TWO_STRICT = [(0.9, 0.1, 0.05)] * 2 + [(0.9, 0.75, 0.05)] * 5
NAMES = {"yes": "a", "no": "b"}


def divided(crowd, questions=1500):
    """Rows and their truth. A fifth of the noes are near misses."""
    rng = np.random.default_rng(0)
    yes, near = rng.random((2, questions, 1)) < 0.2
    on_yes, on_near, on_no = np.array(crowd).T
    rates = np.where(yes, on_yes, np.where(near, on_near, on_no))
    said = np.where(rng.random(rates.shape) < rates, "yes", "no")
    rows = [(f"q{q:04}", f"w{w}", str(label)) for (q, w), label in np.ndenumerate(said)]
    return rows, np.where(yes[:, 0], "yes", "no")


def cautious(workers, classes, spread, questions=4000):
    """Rows and their truth. Everybody misses the rare classes half the time, and errs independently."""
    rng = np.random.default_rng(0)
    truth = (rng.random(questions) < 0.3) * rng.integers(1, classes, questions)
    rates = np.column_stack([rng.uniform(0.95, 0.99, workers), rng.uniform(0.35, 0.55, workers)])
    asked = rng.random((questions, workers)).argsort(axis=1)[:, :5]
    key, ease = truth[:, None], rng.normal(0, spread, (questions, 1))
    right = rng.random(asked.shape) < expit(logit(rates[asked, key.clip(max=1)]) + ease)
    said = np.where(right, key, (key + rng.integers(1, classes, asked.shape)) % classes)
    rows = [(f"q{q:04}", f"w{asked[q, i]}", str(label)) for (q, i), label in np.ndenumerate(said)]
    return rows, truth.astype(str)


def accuracy(answers, truth, method="default"):
    return np.mean((np.array(aggregate(answers, method).label) == truth)[~answers.is_gold])


def test_two_prolific_workers_who_share_a_mistake_do_not_outvote_the_rest():
    rows, truth = divided(TWO_LENIENT)
    answers = from_rows(rows)
    assert accuracy(answers, truth) > 0.96 > 0.87 > accuracy(answers, truth, "dawid-skene")


@pytest.mark.parametrize(
    ("workers", "classes", "spread", "gold"),
    [(10, 2, 0, 0), (10, 2, 0, 30), (25, 2, 0, 0), (10, 3, 0, 0), (10, 2, 1, 0)],
)
def test_a_shared_bias_with_independent_errors_is_corrected(workers, classes, spread, gold):
    rows, truth = cautious(workers, classes, spread)
    answers = from_rows(rows, gold={f"q{q:04}": str(truth[q]) for q in range(gold)})
    found = accuracy(answers, truth)
    assert found > accuracy(answers, truth, "dawid-skene") - 0.01
    assert found > accuracy(answers, truth, "majority") + 0.03


def test_gold_shows_when_the_few_are_right_about_what_divides_the_crowd():
    rows, truth = divided(TWO_STRICT)
    answers = from_rows(rows, gold={f"q{q:04}": str(truth[q]) for q in range(150)})
    assert accuracy(answers, truth) > 0.95 > 0.9 > accuracy(answers, truth, "majority")
    assert aggregate(answers).confidence[150:].mean() == pytest.approx(accuracy(answers, truth), abs=0.04)


def test_what_a_sample_teaches_labels_every_question(monkeypatch):
    monkeypatch.setattr(subtypes, "_SAMPLE", 14_000)
    rows, truth = divided(TWO_LENIENT, 4000)
    assert accuracy(from_rows(rows), truth) > 0.92


def test_subtypes_have_no_say_where_nobody_has_answered_much(monkeypatch):
    answers = project(questions=400, per_worker=200).answers
    found = aggregate(answers).confidence
    monkeypatch.setattr(subtypes, "weigh", lambda *_: None)
    assert found.tolist() == aggregate(answers).confidence.tolist()


def test_names_make_no_difference():
    rows, _ = divided(TWO_LENIENT)
    renamed = [(f"q{9999 - int(q[1:])}", f"w{9 - int(w[1:])}", NAMES[label]) for q, w, label in rows]
    one, other = (aggregate(from_rows(each)) for each in (rows, renamed))
    assert ((np.array([NAMES[label] for label in one.label]) == other.label[::-1]) | one.tie).all()
    assert other.confidence[::-1] == pytest.approx(one.confidence, abs=1e-3)


def test_a_label_is_one_of_its_questions_own_options():
    rows, _ = divided(TWO_LENIENT)
    rows += [("only", "w0", "yes"), ("other", "w0", "maybe"), ("other", "w1", "maybe")]
    options = {q: ["yes", "no"] for q, _, _ in rows} | {"only": ["yes"], "other": ["maybe", "no"]}
    labels = aggregate(from_rows(rows, options=options | {"unasked": ["yes", "no"]}))
    assert labels.label[:2] + labels.label[-1:] == ["yes", "maybe", ""]
    assert set(labels.label[2:-1]) == {"yes", "no"}
    assert ((labels.confidence[:-1] >= 0.5) & (labels.confidence[:-1] <= 1)).all()


def test_excluded_workers_have_no_vote_among_subtypes():
    rows, _ = divided(TWO_LENIENT)
    alone = [(f"x{q}", "w0", "yes") for q in range(5)]
    flipped = [(q, w, "no" if w == "w0" and q < "q0750" else label) for q, w, label in rows]
    one, other = (screen(from_rows(each + alone), excluded=["w0"]).labels for each in (rows, flipped))
    assert one.label[-5:] == [""] * 5
    assert np.mean(np.array(one.label) == other.label) > 0.99


def test_live_work_carries_on_from_the_subtypes_labels():
    fitted = screen(from_rows(divided(TWO_LENIENT)[0]))
    asked = zip(fitted.questions.question[:200], fitted.questions.state, strict=False)
    answers = [LiveAnswer(name, "yes", state, ["yes", "no"]) for name, state in asked]
    labels = absorb(fitted.population, Policy(), "w", b"", answers, excluded=True).labels
    assert labels.label == fitted.labels.label[:200]
    assert labels.confidence == pytest.approx(fitted.labels.confidence[:200], abs=1e-4)
