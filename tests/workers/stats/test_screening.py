import json
import re
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.answer_sets import by_question, by_worker, codes, from_rows, gold_of, joined_by, project, rows_of
from workers.simulation.crowds import ability_for, make_crowd, simulate_project
from workers.stats.answers import Answers
from workers.stats.policy import CLEARED, METHODS, Policy
from workers.stats.screening import screen

small_tables = st.dictionaries(
    st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("uvwxyz")),
    st.sampled_from("123"),
    min_size=1,
    max_size=40,
)
small_gold = st.dictionaries(st.sampled_from("abcdefgh"), st.sampled_from("123"), max_size=6)


def marked(patterns, keys="ab"):
    """From each worker's marks on gold questions q0, q1 and so on. A space is no answer."""
    rows = [
        (f"q{q}", worker, keys[q % len(keys)] if mark == "1" else "xy"[(q + i) % 2])
        for i, (worker, pattern) in enumerate(patterns.items())
        for q, mark in enumerate(pattern)
        if mark != " "
    ]
    return from_rows(
        rows, gold={f"q{q}": keys[q % len(keys)] for q in range(max(map(len, patterns.values())))}
    )


def test_after_60_questions_cheats_are_excluded_and_honest_workers_are_not():
    verdicts, honest = [], []
    for rng in map(np.random.default_rng, range(4)):
        simulated = simulate_project(rng, make_crowd(rng, 140, 60, ability=ability_for(0.72, 4)), 60)
        verdicts += screen(simulated.answers).workers.verdict
        honest += simulated.honest.tolist()
    out, honest = np.array(verdicts) == "exclude", np.array(honest)
    assert out[honest].mean() <= 0.02
    assert out[~honest].mean() >= 0.95


def test_after_one_hit_weak_honest_workers_whom_the_flat_rule_loses_are_redirected():
    simulated = project(honest=140, cheats=60, questions=20, accuracy=0.62, options=5)
    workers = screen(simulated.answers).workers
    ours, flat = np.array(workers.verdict), np.array(workers.verdicts["gold"])
    assert np.mean(flat[simulated.honest] == "exclude") > 0.5
    assert np.mean(ours[simulated.honest] == "exclude") <= 0.03
    assert np.mean(ours[simulated.honest] == "redirect") > 0.5
    assert np.isin(ours[~simulated.honest], CLEARED).mean() <= 0.08
    assert workers.wrongful_exclusions() < 3 < 60 < workers.wrongful_exclusions("gold")


@pytest.mark.parametrize("gold_every", [3, 11])
def test_always_answering_pg_is_excluded_though_it_scores_above_honest_workers(gold_every):
    rng = np.random.default_rng(0)
    truth = {f"film {i}": "PG" if i % 10 else "PG-13" for i in range(120)}
    rows = [(film, f"spammer {i}", "PG") for film in truth for i in range(8)]
    for i, errors in enumerate([0.05, 0.1, 0.15, 0.18] * 5):
        rows += [
            (film, f"honest {i}", key if rng.random() > errors else ({"PG", "PG-13"} - {key}).pop())
            for film, key in truth.items()
        ]
    found = screen(from_rows(rows, gold=dict(list(truth.items())[::gold_every])))
    for name, verdict in by_worker(found).items():
        assert verdict == "exclude" if name.startswith("spammer") else verdict in CLEARED
    assert by_worker(found, "flags")["spammer 0"] == "constant"
    assert by_worker(found, "reason")["spammer 0"].startswith("Chose “PG” on all 120 questions.")


def test_111_and_000_get_finite_abilities_and_wide_intervals():
    answers = marked({"all": "111", "none": "000", "a": "110", "b": "101", "c": "011"})
    for method in METHODS:
        workers = screen(answers, Policy(method)).workers
        json.dumps(
            [workers.ability.tolist(), workers.ability_se.tolist(), workers.p_fraud.tolist()], allow_nan=False
        )
        assert (workers.ability_se > 0.6).all()
        assert "exclude" not in workers.verdict
        assert "random" not in workers.flags[workers.worker.index("all")]


def test_gold_that_everyone_gets_right_or_wrong_is_flagged():
    flags = by_question(screen(marked({"a": "1010", "b": "1001", "c": "1010", "d": "1001"})))
    assert "all_right" in flags["q0"].split()
    assert "all_wrong" in flags["q1"].split()


def test_unlinked_groups_are_named():
    found = screen(marked({"A": "10  ", "B": "01  ", "C": "  10", "D": "  01"}))
    (message,) = (each.message for each in found.alerts if each.code == "unlinked_groups")
    assert "q0, q1" in message
    assert "q2, q3" in message


@pytest.mark.parametrize(("workers", "questions"), [(1, 8), (1, 40), (6, 10), (40, 30)])
def test_gold_that_is_only_ever_missed_means_probation_and_a_call_for_easier_gold(workers, questions):
    found = screen(marked({f"w{i}": "0" * questions for i in range(workers)}))
    assert set(found.workers.verdict) == {"probation"}
    assert any("easier gold" in each.message for each in found.alerts)


def test_someone_shown_only_questions_that_are_hard_for_everyone_stays_on_probation():
    rng, base = np.random.default_rng(1), project()
    hard = {f"hard {i}": base.answers.labels[i % 4] for i in range(20)}
    rows = [(q, w, rng.choice(base.answers.labels)) for q in hard for w in base.answers.workers]
    rows += [(q, "unlucky", base.answers.labels[(i + 1) % 4]) for i, q in enumerate(hard)]
    found = screen(joined_by(base, rows, gold=gold_of(base.answers) | hard))
    assert by_worker(found)["unlucky"] == "probation"
    assert "easier ones are needed" in by_worker(found, "reason")["unlucky"]


def test_workers_with_hardly_any_gold_are_judged_on_their_other_answers():
    simulated = project(honest=80, cheats=20, questions=400, per_worker=50, gold_share=0.03)
    workers = screen(simulated.answers).workers
    few, verdict = workers.gold_answers < 4, np.array(workers.verdict)
    assert few.mean() > 0.75
    assert np.isin(verdict[few & simulated.honest], CLEARED).mean() > 0.9
    assert np.mean(verdict[few & ~simulated.honest] == "exclude") > 0.8


def test_without_gold_the_run_says_so():
    found = screen(project(gold_share=0).answers)
    assert codes(found) == {"no_gold"}
    assert "Add some gold" in found.alerts[0].message
    assert set(found.workers.verdicts["gold"]) == {"probation"}


@pytest.mark.parametrize(
    "rows",
    [
        [],
        [("q", "w", "")],
        [(f"q{i}", "w", "ab"[i % 2]) for i in range(30)],
        [("q", f"w{i}", "ab"[i % 3 > 0]) for i in range(30)],
    ],
)
def test_with_one_worker_or_one_question_little_is_known(rows):
    found = screen(from_rows(rows))
    assert "little_known" in codes(found)
    assert set(found.workers.verdict) <= {"probation"}


def test_questions_with_no_labels_at_all_have_empty_states():
    found = screen(Answers.from_columns([], [], [], options={"q": []}))
    assert (list(found.questions.state), list(found.labels.label)) == ([b""], [""])


def test_options_that_nobody_chose_make_a_right_answer_stronger_evidence():
    rows, gold = [(f"q{i}", "w", "ab"[i % 2]) for i in range(4)], {f"q{i}": "ab"[i % 2] for i in range(4)}
    two, six = (
        screen(from_rows(rows, gold=gold, options=dict.fromkeys(gold, each))) for each in ("ab", "abcdef")
    )
    assert six.workers.p_fraud[0] < two.workers.p_fraud[0] / 3


def test_any_accepted_answer_is_right():
    gold = {f"q{i}": ["abcd"[i % 4], "abcd"[(i + 1) % 4]] for i in range(24)}
    found = screen(from_rows([(q, f"w{i}", keys[i]) for q, keys in gold.items() for i in (0, 1)], gold=gold))
    assert found.workers.verdict == ["retain", "retain"]
    assert found.workers.gold_accuracy.tolist() == [1, 1]


def test_labels_of_each_questions_own_give_the_same_verdicts_as_shared_ones():
    simulated = project()
    gold = {q: q + key for q, key in gold_of(simulated.answers).items()}
    found = screen(from_rows([(q, w, q + label) for q, w, label in rows_of(simulated.answers)], gold=gold))
    verdict = np.array(found.workers.verdict)
    assert np.isin(verdict[simulated.honest], CLEARED).all()
    assert np.mean(verdict[~simulated.honest] == "exclude") > 0.9


def test_cheats_are_found_among_a_thousand_classes():
    rng = np.random.default_rng(0)
    truth = rng.integers(1000, size=1200)
    rows = [
        (f"q{q}", f"w{w:02}", str(key if w >= 10 and rng.random() < 0.7 else rng.integers(1000)))
        for q, key in enumerate(truth)
        for w in rng.choice(60, 5, replace=False)
    ]
    verdict = screen(from_rows(rows)).workers.verdict
    assert set(verdict[:10]) == {"exclude"}
    assert set(verdict[10:]) <= set(CLEARED)


def test_a_question_with_thousands_of_different_answers_takes_little_memory():
    answers = from_rows([("q", f"w{i}", str(i) if i % 2 else "x") for i in range(4000)])
    tracemalloc.start()
    found = screen(answers)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found.labels.label == ["x"]
    assert peak < 40e6
    assert len(found.questions.state[0]) < 2000


def test_working_on_one_batch_of_options_is_not_mistaken_for_a_habit():
    one, other = project(0, options=2), project(1, options=5)
    rows = [(f"other {q}", f"other {w}", f"other {label}") for q, w, label in rows_of(other.answers)]
    gold = gold_of(one.answers) | {f"other {q}": f"other {key}" for q, key in gold_of(other.answers).items()}
    options = dict.fromkeys(one.answers.questions, one.answers.labels)
    options |= {
        f"other {q}": [f"other {each}" for each in other.answers.labels] for q in other.answers.questions
    }
    verdicts = by_worker(screen(joined_by(one, rows, gold=gold, options=options)))
    honest = np.array(one.answers.workers)[one.honest]
    assert all(verdicts[name] != "exclude" and verdicts[f"other {name}"] in CLEARED for name in honest)


def test_the_votes_of_an_excluded_worker_count_for_nothing_but_they_are_still_judged():
    base = project()
    name = base.answers.workers[0]
    found = screen(joined_by(base, [("extra", name, "option 1")]), excluded=[name, "nobody"])
    assert by_worker(found)[name] in CLEARED
    assert (found.labels.label[0], found.labels.answers[0]) == ("", 1)


def test_the_votes_of_a_cheat_count_only_if_an_operator_trusts_them():
    base = project()
    name = base.answers.workers[-1]
    answers = joined_by(base, [("extra", name, "option 2")])
    trusting = screen(answers, trusted=[name])
    assert screen(answers).labels.label[0] == ""
    assert (trusting.labels.label[0], by_worker(trusting)[name]) == ("option 2", "exclude")
    assert trusting.labels.confidence[0] > 0.35


def test_the_votes_of_workers_whom_a_published_method_excludes_do_not_count():
    base = project()
    name = screen(base.answers).workers.worker[screen(base.answers).workers.verdicts["gold"].index("exclude")]
    answers = joined_by(base, [("extra", name, "option 2")])
    assert [screen(answers, Policy(each)).labels.label[0] for each in ("mixture", "gold")] == ["option 2", ""]


def test_confirming_exclusions_does_not_clear_anyone_else():
    answers = project(3, honest=46, cheats=14, questions=100, per_worker=25).answers
    first = screen(answers)
    again = screen(
        answers, excluded=[name for name, verdict in by_worker(first).items() if verdict == "exclude"]
    )
    assert again.workers.p_fraud == pytest.approx(first.workers.p_fraud, abs=0.05)


def test_answers_from_before_a_reinstatement_are_counted_but_are_no_evidence():
    answers = project().answers
    workers = screen(replace(answers, judged=answers.worker != 51)).workers
    assert {each[51] for each in workers.verdicts.values()} == {"probation"}
    assert (workers.answers[51], workers.gold_answers[51]) == (60, 24)


def test_a_difficulty_prior_stands_until_answers_say_otherwise():
    answers = joined_by(project(), [], options={"extra": ["option 1", "option 2"]})
    questions = screen(answers, difficulty_prior={"extra": (1.0, 0.8)}).questions
    assert (questions.difficulty[0], questions.difficulty_se[0]) == pytest.approx((1.0, 0.8), abs=0.01)


def test_abilities_and_difficulties_are_recovered_on_the_scale_of_the_chosen_method():
    simulated = project(honest=150, questions=100)
    ours, theirs = screen(simulated.answers), screen(simulated.answers, Policy("rasch"))
    ability = [each.ability for each in simulated.workers if each.honest]
    assert np.corrcoef(ours.questions.difficulty, simulated.difficulty)[0, 1] > 0.95
    assert np.corrcoef(ours.workers.ability[simulated.honest], ability)[0, 1] > 0.85
    assert theirs.workers.ability.tolist() == ours.workers.rasch_ability.tolist()
    assert theirs.workers.mixture_ability.tolist() == ours.workers.ability.tolist()
    assert np.isnan(theirs.questions.difficulty).tolist() == (~simulated.answers.is_gold).tolist()


def test_progress_rises_to_one():
    shares = []
    screen(project().answers, progress=lambda share, step: shares.append(share))
    assert shares == sorted(shares)
    assert shares[-1] == 1


def assert_names_do_not_matter(rows, gold, rng):
    def renaming(names):
        return dict(zip(sorted(names), map(str, rng.permutation(len(names))), strict=True))

    questions, workers = renaming({row[0] for row in rows} | set(gold)), renaming({row[1] for row in rows})
    labels = renaming({row[2] for row in rows} | set(gold.values()))
    renamed = [
        (questions[q], workers[w], labels[label])
        for q, w, label in map(rows.__getitem__, rng.permutation(len(rows)))
    ]
    one = screen(from_rows(rows, gold=gold))
    other = screen(from_rows(renamed, gold={questions[q]: labels[key] for q, key in gold.items()}))
    for column in "verdict", "flags":
        assert {workers[name]: each for name, each in by_worker(one, column).items()} == by_worker(
            other, column
        )
    for column in "p_fraud", "ability":
        expected = {workers[name]: each for name, each in by_worker(one, column).items()}
        assert by_worker(other, column) == pytest.approx(expected, abs=1e-3)
    order = [other.labels.question.index(questions[name]) for name in one.labels.question]
    assert other.labels.confidence[order] == pytest.approx(one.labels.confidence, abs=1e-3, nan_ok=True)
    for label, tie, i in zip(one.labels.label, one.labels.tie, order, strict=True):
        assert other.labels.tie[i] == tie
        assert tie or other.labels.label[i] == labels.get(label, "")


@given(small_tables, small_gold)
def test_neither_row_order_nor_the_spelling_of_ids_matters(table, gold):
    assert_names_do_not_matter(
        [(*pair, label) for pair, label in table.items()], gold, np.random.default_rng(0)
    )


@pytest.mark.parametrize("seed", range(3))
def test_neither_matters_in_a_whole_project(seed):
    answers = project(seed, honest=100, cheats=40, per_worker=20, accuracy=0.6).answers
    assert_names_do_not_matter(rows_of(answers), gold_of(answers), np.random.default_rng(seed))


@given(small_tables, small_gold, st.sampled_from("abcdefgh"), st.sampled_from("uvwxyz"))
def test_a_wrong_answer_never_raises_ability(table, gold, question, worker):
    gold, options = gold | {question: "1"}, dict.fromkeys("abcdefgh", "123")

    def ability(label):
        rows = [(*pair, each) for pair, each in (table | {(question, worker): label}).items()]
        return by_worker(screen(from_rows(rows, gold=gold, options=options)), "ability")[worker]

    assert ability("2") <= min(ability("1"), ability("") + 0.01)


def test_the_examples_in_the_notebook_guide_run():
    guide = (Path(__file__).parents[3] / "docs" / "notebook.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)), names)
    assert names["after"].workers.verdict == ["probation"]
