import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasks_moderation.learning import classifier, storage
from tasks_moderation.learning.comparison import compare
from tasks_moderation.learning.metrics import auc
from tasks_moderation.learning.model import Model, TrainingOptions
from tasks_moderation.learning.postings import Posting, labelled
from tasks_moderation.learning.training import train
from workers.formats.errors import InputError


def risks(model, postings):
    return np.array([score.risk for score in model.score(postings)])


def auc_on(model, postings, expert):
    return auc(risks(model, postings), labelled(postings, expert)[1])


def shuffled(expert):
    return dict(
        zip(expert, np.random.default_rng(0).permutation(list(expert.values())).tolist(), strict=True)
    )


def test_new_improper_postings_go_to_review_and_most_others_do_not(model, market):
    postings, expert = market(seed=1)
    sent = np.array([score.decision == "review" for score in model.score(postings)])
    improper = labelled(postings, expert)[1]
    assert sent[improper].mean() >= 0.95
    assert sent[~improper].mean() < 0.1


def test_the_papers_recipe_learns_too(market):
    assert auc_on(train(*market(), options=TrainingOptions("paper")), *market(seed=1)) > 0.9


def test_a_set_fitted_in_shards_learns_as_well(market, monkeypatch):
    monkeypatch.setattr(classifier, "SHARD_TERMS", 8000)
    assert auc_on(train(*market()), *market(seed=1)) > 0.98


@pytest.mark.parametrize(
    ("plain", "disguised"),
    [("password", "ｐａ\u200bѕѕwоrd"), ("パスワード", "ﾊﾟｽﾜｰﾄﾞ"), ("银行卡", "银\u2060行卡")],
)
def test_a_disguise_changes_no_risk_and_is_quoted_as_written(model, plain, disguised):
    first, second = model.score([Posting("a", "Hi", f"send {word} now") for word in (plain, disguised)])
    assert second.risk == pytest.approx(first.risk)
    assert second.reasons[0].text == disguised


@pytest.mark.parametrize(
    "extra", [{"links": ["https://x.example/password"]}, {"questions": ["Your password?"]}]
)
def test_links_and_questions_are_scored(model, market, extra):
    posting = market(seed=1)[0][1]
    plain, asking = model.score([posting, replace(posting, **extra)])
    assert asking.risk > plain.risk
    assert any("password" in reason.text for reason in asking.reasons)


@settings(max_examples=30, deadline=None)
@given(
    st.lists(
        st.builds(Posting, st.text(), st.text(), st.text(st.characters()), st.text(), st.floats()), max_size=4
    )
)
def test_any_posting_scores_the_same_alone_or_among_others(model, postings):
    together = model.score(postings)
    assert together == [model.score([posting])[0] for posting in postings]
    assert all(0 <= score.risk <= 1 for score in together)


def test_facts_that_matter_only_in_combination_are_learned_and_named():
    def made(numbers):
        return [
            Posting(str(n), "Tag", reward=[1, 500][n % 2], features={"kind": "ab"[n // 2 % 2]})
            for n in numbers
        ]

    model = train(made(range(120)), {str(n): "improper" if n % 4 in (1, 2) else "proper" for n in range(120)})
    scores = model.score(made(range(4)))
    assert [score.risk > 0.5 for score in scores] == [False, True, True, False]
    assert {str(reason) for reason in scores[1].reasons} == {"reward: 500", "kind: a"}


@pytest.mark.parametrize("sensitive", [False, True])
@pytest.mark.parametrize("name", ["requester_gender", "requesterAge"])
def test_gender_and_age_count_only_when_turned_on(market, name, sensitive):
    postings, expert = market(60)
    postings = [replace(each, features={name: expert[each.id]}) for each in postings]
    model = train(postings, expert, options=TrainingOptions(sensitive=sensitive))
    first, second = risks(model, [Posting("a", features={name: value}) for value in ("proper", "improper")])
    assert (first != second) == sensitive


def test_copies_and_requesters_do_not_flatter_the_held_out_figures(market):
    postings, expert = market(80)
    expert = shuffled(expert)
    copies = [
        replace(each, id=f"{each.id}/{n}", requester=f"{each.id}/{n % 2}")
        for each in postings
        for n in range(3)
    ]
    summary = train(copies, {each.id: expert[each.id.split("/")[0]] for each in copies}).summary
    assert summary.grouping == "requesters and near-copies"
    assert summary.auc < 0.7


def test_with_too_few_expert_labels_everything_is_reviewed_whatever_the_crowd_adds(market):
    postings, truth = market()
    model = train(postings, dict(list(truth.items())[:40]), truth)
    assert (model.summary.labels_needed.improper, model.summary.trained_on) == (9, 200)
    assert {score.decision for score in model.score(postings)} == {"review"}


def test_one_kind_of_label_is_refused(market):
    postings, expert = market(20)
    with pytest.raises(InputError, match="there are 0 and 20"):
        train(postings, dict.fromkeys(expert, "proper"))


def test_the_target_recall_changes_without_retraining_and_never_allows_the_probably_improper(model, market):
    lower, higher = (model.for_recall(recall, market()[1]) for recall in (0.5, 0.99))
    assert (lower.threshold, lower.options.target_recall) == (0.5, 0.5)
    assert (higher.threshold, higher.summary.labels_needed.improper) == (0, 49)


def test_row_order_changes_nothing(model, market):
    postings, expert = market()
    assert train(postings[::-1], expert).to_bytes() == model.to_bytes()


def test_a_stored_model_scores_the_same(model, market):
    loaded, postings = Model.from_bytes(model.to_bytes()), market(20, seed=1)[0]
    assert loaded.score(postings) == model.score(postings)
    assert json.dumps(asdict(loaded.summary), allow_nan=False) == json.dumps(asdict(model.summary))


def test_damaged_bytes_and_other_formats_are_refused(model, monkeypatch):
    data = model.to_bytes()
    for damaged in (b"", data[:-40], data[:500] + b"!!!!" + data[504:]):
        with pytest.raises(InputError, match="damaged"):
            Model.from_bytes(damaged)
    monkeypatch.setattr(storage, "FORMAT", storage.FORMAT + 1)
    with pytest.raises(InputError, match="Train it again"):
        Model.from_bytes(data)


def test_a_model_misled_by_the_crowd_may_not_replace_the_live_one(model, market):
    (old, expert), (new, truth) = market(), market(400, seed=1)
    lies = {name: "proper" if label == "improper" else "improper" for name, label in truth.items()}
    misled = train(old + new, expert, lies)
    assert not compare(misled, model, old + new, expert).no_worse
    assert compare(model, misled, old + new, expert).no_worse
    assert compare(model, model, old, expert).no_worse


def test_a_model_gains_nothing_in_a_comparison_from_having_memorised_labels(market):
    postings, expert = market()
    expert = shuffled(expert)
    found = compare(train(postings, expert), train(postings[:99], expert), postings, expert)
    assert found.postings == 200
    assert max(found.candidate_auc, found.live_auc) < 0.65
