from collections import Counter

import pytest

from tasks_moderation import configuration, crowd_review, decisions, intake, reports
from tasks_moderation.models import Posting
from tests.postings import history, receive, text
from workers.formats.errors import InputError
from workers.hits import assignments, markup
from workers.hits.assignments import Reply
from workers.projects.models import Batch
from workers.screening import decisions as rulings


def truth(name):
    return "improper" if name.startswith("improper") else "proper"


def test_reviewers_see_the_rules_and_plain_text_but_not_the_requester(desk, actor):
    posting = receive(
        desk, "id-7", "**Acme** [pays](https://example.com)", requester="acme", features={"age": "41"}
    )
    crowd_review.send(desk, [posting.pk], actor)
    question = desk.crowd_project.questions.get()
    assert markup.to_html(question.text).startswith(
        "<blockquote>\n<p>**[requester]** [pays](https://example.com)</p>\n</blockquote>"
    )
    assert "id-7" not in question.external_id
    assert question.options == ["proper", "improper"]
    assert "Fake reviews or social posts" in desk.crowd_project.instructions
    assert reports.form_for(desk.crowd_project) is None


def test_gold_is_balanced_and_follows_the_moderators(desk, actor, run_jobs):
    intake.receive(desk, history(4)[:-1], actor)
    crowd_review.send(desk, [receive(desk, "a").pk], actor)
    run_jobs()

    def keys():
        gold = Posting.objects.filter(question__gold__isnull=False)
        assert all([each.label] == each.question.gold.accepted for each in gold)
        return Counter(each.label for each in gold)

    assert keys() == {"proper": 3, "improper": 3}
    decisions.decide(desk.postings.get(external_id="improper-0"), "proper", actor)
    run_jobs()
    assert keys() == {"proper": 2, "improper": 2}


def test_votes_cast_in_hits_become_crowd_labels_and_decide_nothing(desk, actor, platform, run_jobs):
    configuration.update(desk, actor, retrain_automatically=False)
    intake.receive(desk, history(10), actor)
    sent = [
        receive(desk, f"{label}-new{n}", text(label, f"new{n}"))
        for label in ("proper", "improper")
        for n in "ab"
    ]
    crowd_review.send(desk, [each.pk for each in sent], actor)
    run_jobs()
    for n in range(5):
        worker = platform.workers.create(external_id=f"w{n}")
        while assignment := assignments.request(desk.crowd_project, worker).assignment:
            asked = assignments.questions(assignment)
            assignments.submit(
                assignment, [Reply(q.external_id, truth(q.crowdqc_posting.external_id)) for q in asked]
            )
    run_jobs()
    for posting in sent:
        posting.refresh_from_db()
        assert (posting.crowd_label, posting.status) == (truth(posting.external_id), "waiting")


def test_the_crowd_can_dispute_an_expert_and_a_constant_voter_does_not_count(desk, actor, run_jobs):
    configuration.update(desk, actor, retrain_automatically=False)
    names = [each.external_id for each in intake.receive(desk, history(40), actor)]
    mistake = desk.postings.get(external_id="improper-0")
    decisions.decide(mistake, "proper", actor)
    votes = [(name, f"w{n}", truth(name)) for name in names for n in range(4)]
    votes += [(name, "lazy", "proper") for name in names]
    assert crowd_review.store_votes(desk, Batch.Kind.API, *zip(*votes, strict=True), actor) == 400
    run_jobs()
    [disputed] = desk.postings.disagreements()
    assert (disputed, disputed.crowd_label, disputed.crowd_votes) == (mistake, "improper", 4)

    lazy = desk.crowd_project.verdicts.filter(worker__external_id="lazy")
    rulings.override(lazy, "retain", actor, "Known to us.")
    run_jobs()
    assert set(desk.postings.values_list("crowd_votes", flat=True)) == {5}


def test_an_edit_closes_the_old_version_but_a_hit_that_has_it_can_be_finished(desk, actor, platform):
    crowd_review.send(desk, [receive(desk, "a").pk], actor)
    first, second = (platform.workers.create(external_id=name) for name in "12")
    hit = assignments.request(desk.crowd_project, first).assignment
    receive(desk, "a", "Something else entirely.")
    assert assignments.request(desk.crowd_project, second).why == "nothing_left"
    [asked] = assignments.questions(hit)
    assert asked.options == ["proper", "improper"]
    assert assignments.submit(hit, [Reply(asked.external_id, "proper")]).assignment.answers == 1
    assert not desk.crowd_project.openings.exists()


def test_votes_on_an_unknown_posting_store_nothing(desk, actor):
    receive(desk, "a")
    with pytest.raises(InputError, match="not here: 'b'"):
        crowd_review.store_votes(desk, Batch.Kind.API, ["a", "b"], ["w", "w"], ["proper"] * 2, actor)
    assert not desk.platform.projects.exists()


def test_the_most_doubtful_postings_are_sent_first(desk, actor, run_jobs):
    for n, risk in enumerate([0.01, 0.45, 0.99, 0.6]):
        Posting.objects.filter(pk=receive(desk, str(n)).pk).update(risk=risk)
    crowd_review.request_sending(desk, 2, actor)
    run_jobs()
    assert sorted(desk.postings.exclude(sent_at=None).values_list("risk", flat=True)) == [0.45, 0.6]


def test_the_standing_rule_keeps_to_its_daily_number(desk, actor, run_jobs):
    configuration.update(desk, actor, crowd_per_day=3)
    for day_so_far, names in [(2, "ab"), (3, "cde"), (3, "f")]:
        for name in names:
            receive(desk, name)
        run_jobs()
        assert desk.postings.exclude(sent_at=None).count() == day_so_far
