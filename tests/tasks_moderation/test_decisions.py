import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from tasks_moderation import claims, decisions, desks, reports, signals
from tasks_moderation.models import ExpertLabel, Posting
from tests import live_work
from tests.postings import events, receive
from workers.hits import links
from workers.platforms.audit import Actor
from workers.platforms.models import AuditEntry
from workers.projects import projects
from workers.projects.admin import pages


def is_paused(project):
    project.refresh_from_db()
    return project.paused


@pytest.mark.parametrize(
    ("rule", "note", "stored", "message"),
    [
        ("off-platform", "", "off-platform", "Dealing off the platform. Work, messages and payment must"),
        ("DEALING OFF THE PLATFORM", "", "off-platform", "Dealing off the platform. Work"),
        ("No gambling", "See section 4.", "No gambling", "No gambling\n\nSee section 4."),
        ("", "", "", decisions.NO_RULE_NAMED),
    ],
)
def test_a_rejection_names_its_rule_in_words_for_the_requester(desk, actor, rule, note, stored, message):
    decisions.decide(receive(desk, "a"), "improper", actor, rule, note)
    [event] = events(desk, "posting.decided")
    assert (event["status"], event["rule"] or "") == ("rejected", stored)
    assert event["message"].startswith(message)
    assert AuditEntry.objects.filter(action="Rejected a posting", actor="tester").count() == 1


def test_a_host_project_hears_what_the_events_say(desk, actor):
    heard = []

    def hear(platform_id, postings, **details):
        heard.append((platform_id, postings))

    signals.postings_scored.connect(hear)
    signals.postings_decided.connect(hear)
    decisions.decide(receive(desk, "a"), "proper", actor)
    assert heard == [(desk.pk, events(desk, kind)) for kind in ("posting.scored", "posting.decided")]


def test_the_same_decision_again_changes_nothing(desk, actor):
    posting = receive(desk, "a")
    assert decisions.decide(posting, "proper", actor) == decisions.decide(posting, "proper", actor)
    assert len(events(desk, "posting.decided")) == 1


def test_rejection_pauses_the_project_and_undo_restores_everything(desk, project, actor):
    posting = receive(desk, "a", project="words")
    made = decisions.decide(posting, "improper", actor)
    assert is_paused(project)
    undone = decisions.undo(made, actor)
    assert not is_paused(project)
    assert (undone.status, undone.label, list(desk.postings.queue())) == ("waiting", "", [posting])
    assert [each["status"] for each in events(desk, "posting.decided")] == ["rejected", "waiting"]
    with pytest.raises(decisions.Conflict, match="nothing to undo"):
        decisions.undo(made, actor)


def test_undo_leaves_an_operators_own_pause(desk, project, actor):
    projects.update(project, actor, paused=True)
    decisions.undo(decisions.decide(receive(desk, "a", project="words"), "improper", actor), actor)
    assert is_paused(project)


def test_a_project_stays_paused_until_its_last_rejection_goes(desk, project, actor):
    made = [decisions.decide(receive(desk, name, project="words"), "improper", actor) for name in "ab"]
    decisions.undo(made[0], actor)
    assert is_paused(project)
    decisions.undo(made[1], actor)
    assert not is_paused(project)


def test_a_rejection_calls_back_earlier_copies_and_its_undoing_frees_them(trained, actor, run_jobs):
    original = receive(trained, "original")
    copy = receive(trained, "copy", original.instructions + " thanks")
    made = decisions.decide(original, "improper", actor)
    run_jobs()
    decisions.undo(made, actor)
    run_jobs()
    seen = [each["decision"] for each in events(trained, "posting.scored") if each["id"] == copy.external_id]
    assert seen == ["allow", "review", "allow"]


def test_a_decision_on_text_that_has_been_edited_is_refused(desk, actor):
    seen = receive(desk, "a")
    receive(desk, "a", "Something else entirely.")
    with pytest.raises(decisions.Conflict, match="edited"):
        decisions.decide(seen, "proper", actor, seen=0)


def test_each_worker_can_reopen_an_approved_posting_once(desk, actor, platform):
    posting, worker = receive(desk, "a"), platform.workers.create(external_id="w")
    decisions.decide(posting, "proper", actor)
    assert reports.file(posting, worker, "Odd").status == "waiting"
    decisions.decide(posting, "proper", actor)
    assert reports.file(posting, worker, "Odd").status == "approved"


@pytest.mark.parametrize("tied", [True, False])
def test_a_report_from_a_hit_reaches_the_queue_even_if_the_project_has_no_posting(
    desk, project, actor, client, tied
):
    live_work.stock(project, work=1, question={"text": "Your home address?"})
    if tied:
        decisions.decide(receive(desk, "a", project="words"), "proper", actor)
    hit = live_work.ask(project, "w").assignment
    page = f"{links.url(links.issue(hit.worker, actor))}hits/{hit.pk}/1/report/"
    assert b"Dealing off the platform" in client.get(page).content
    client.post(page, {"reason": "personal-information", "comment": "Too nosy"})
    [posting] = desk.postings.queue()
    assert posting.external_id == ("a" if tied else "project:words")
    assert (posting.project, "report" in posting.triggers) == (project, True)
    assert posting.reports.get().reason == (
        "Collecting personal information\nOn the question “Your home address?”\nToo nosy"
    )


def test_a_claim_keeps_others_away_until_it_lapses(desk, member):
    first, second = member("moderator").user, member("operator").user
    posting = receive(desk, "a")
    assert claims.claim_next(desk, first.pk) == claims.claim_next(desk, first.pk) == posting.pk
    assert claims.claim_next(desk, second.pk) is None
    with pytest.raises(decisions.Conflict, match="is reviewing"):
        decisions.decide(posting, "proper", Actor("second", second.pk), seen=0)
    Posting.objects.update(claimed_until=timezone.now() - timedelta(seconds=1))
    assert claims.claim_next(desk, second.pk) == posting.pk


def at_once(work, arguments):
    barrier, results = threading.Barrier(len(arguments)), []

    def run(argument):
        barrier.wait()
        try:
            results.append(work(argument))
        finally:
            connection.close()

    threads = [threading.Thread(target=run, args=[argument]) for argument in arguments]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(results) == len(arguments)
    return results


@pytest.mark.django_db(transaction=True)
def test_moderators_working_at_once_are_never_handed_the_same_posting(desk, django_user_model):
    pks = [receive(desk, str(n)).pk for n in range(24)]

    def moderate(user):
        handed = []
        while pk := claims.claim_next(desk, user.pk):
            handed.append(pk)
            decisions.decide(Posting.objects.get(pk=pk), "proper", Actor(user.username, user.pk), seen=0)
        return handed

    handed = at_once(moderate, [django_user_model.objects.create(username=name) for name in "abcd"])
    assert sorted(pk for some in handed for pk in some) == pks


@pytest.mark.django_db(transaction=True)
def test_of_two_simultaneous_decisions_one_is_stored(desk):
    pk = receive(desk, "a").pk

    def decide(label):
        try:
            return bool(decisions.decide(Posting.objects.get(pk=pk), label, Actor(label), seen=0))
        except decisions.Conflict:
            return False

    assert sorted(at_once(decide, ["proper", "improper"])) == [False, True]
    assert ExpertLabel.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_the_same_posting_sent_twice_at_once_is_stored_once(platform):
    stored = at_once(lambda _: receive(desks.of(platform.pk), "a", requester="r").pk, range(3))
    assert set(stored) == {Posting.objects.get().pk}


@pytest.mark.parametrize("paused_before", [False, True])
def test_a_project_cannot_be_resumed_while_its_posting_is_rejected(
    desk, project, actor, operator, paused_before
):
    projects.update(project, actor, paused=paused_before)
    posting = receive(desk, "a", project="words")
    decisions.decide(posting, "improper", actor)
    assert "stays paused" in operator.post(pages.url("pause", project), {"resume": ""}, follow=True).text
    assert is_paused(project)
    decisions.decide(posting, "proper", actor)
    projects.update(project, actor, paused=False)
    assert not is_paused(project)
