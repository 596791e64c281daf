import csv
import io
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags
from hypothesis import given
from hypothesis import strategies as st

from tasks_moderation import decisions, desks, intake, reports
from tasks_moderation.admin.highlights import Highlighter
from tasks_moderation.intake import Arrival
from tasks_moderation.models import Posting, Rule, Upload
from tasks_moderation.rulebook import Rulebook
from tests.postings import receive, text
from workers.platforms import jobs

LISTS = ["queue", "postings", "disagreements", "crowd", "model", "rules", "upload", "settings", "review"]


def words(response):
    return " ".join(strip_tags(response.content.decode()).split())


def upload(client, desk, **files):
    sent = {role: SimpleUploadedFile(f"{role}.csv", data.encode()) for role, data in files.items()}
    client.post(desk.url("upload"), sent)
    jobs.run_queued()
    return words(client.get(desk.url("upload")))


def test_every_page_opens_on_an_empty_desk_and_says_what_is_needed(desk, operator):
    assert [operator.get(desk.url(name)).status_code for name in LISTS] == [200] * len(LISTS)
    landing = operator.get("/admin/crowdqc_moderation/desk/", follow=True)
    assert "39 more labels: 19 improper and 20 proper" in words(landing)


def test_each_role_gets_only_its_own_pages_and_an_outsider_none(trained, member, outsider):
    pk = receive(trained, "a", title="password").pk
    made = trained.postings.first().labels.get().pk
    reading = [trained.url(name) for name in [*LISTS[:6], "download"]]
    reading += [trained.url("posting", pk), trained.url("chart", 1, "roc")]
    moderating = [
        trained.url("review"),
        trained.url("decide", pk),
        trained.url("skip", pk),
        trained.url("undo", made),
    ]
    operating = [trained.url(name) for name in ("upload", "settings", "new_rule", "train", "crowd")]
    operating += [trained.url("go_live", 1), trained.url("rule", trained.rules.first().pk)]
    reader, moderator = member("read-only"), member("moderator")
    assert {reader.get(url).status_code for url in reading} == {200}
    assert not trained.postings.get(pk=pk).is_claimed
    assert {reader.post(url).status_code for url in moderating + operating} == {403}
    assert {moderator.post(url).status_code for url in operating} == {403}
    assert {outsider.post(url).status_code for url in reading + moderating + operating} == {404}


def test_a_posting_cannot_be_reached_through_the_outsiders_own_desk(desk, outsider, other_platform, actor):
    theirs, posting = desks.of(other_platform.pk), receive(desk, "a")
    made = decisions.decide(receive(desk, "b"), "proper", actor)
    targets = {
        "posting": posting,
        "decide": posting,
        "skip": posting,
        "undo": made,
        "rule": desk.rules.first(),
    }
    assert {outsider.post(theirs.url(name, row.pk)).status_code for name, row in targets.items()} == {404}
    posting.refresh_from_db()
    assert not posting.is_claimed


def test_two_moderators_are_shown_different_postings(desk, member):
    first, second = receive(desk, "a", "Your password?"), receive(desk, "b")
    one, other = member("moderator"), member("operator")
    assert [client.get(desk.url("review")).context["posting"] for client in (one, other)] == [first, second]
    page = other.get(first.get_absolute_url())
    assert "moderator-ours is reviewing this posting" in words(page)
    assert "Approve" not in words(page)


def test_an_edit_does_not_hide_what_a_worker_reported(desk, operator, platform):
    reports.file(receive(desk, "a"), platform.workers.create(external_id="w"), "It wanted my address")
    assert "It wanted my address" in words(operator.get(receive(desk, "a", "Edited").get_absolute_url()))


def test_a_stale_page_cannot_overwrite_a_decision(desk, operator, actor):
    posting = receive(desk, "a")
    decisions.decide(posting, "improper", actor)
    page = operator.post(desk.url("decide", posting.pk), {"choice": "approve", "seen": 0}, follow=True)
    assert "not stored. tester has already decided" in words(page)
    assert page.context["posting"].status == "rejected"


def test_the_page_shows_the_evidence_and_keeps_users_text_as_text(trained, operator, actor):
    decisions.decide(receive(trained, "old", title="Earlier one", requester="<i>r"), "improper", actor)
    posting = receive(trained, "a", "<script>x</script> your PASS\u200bword, Telegram", requester="<i>r")
    page = operator.get(posting.get_absolute_url())
    html = page.content.decode()
    assert 'class="qc-mark-hard" title="Collecting personal information">PASS\u200bword</mark>' in html
    assert 'class="qc-mark-flag" title="Dealing off the platform">Telegram</mark>' in html
    assert "<script>x" not in html
    assert "<i>r" not in html
    assert "1 rejected" in words(page)
    assert "Earlier one" in words(page)


@given(
    st.lists(
        st.sampled_from(["pass", "word", " ", "sign up", "up", "<b>", "&", "ｐａｓｓ", "密码", "\u200b"])
    )
)
def test_highlighting_neither_loses_nor_adds_text(parts):
    rulebook = Rulebook(
        [Rule(pk=1, name="R", red_flags="sign up\npass word up", hard_phrases="password\n密码")]
    )
    marked = Highlighter(rulebook, Posting(drivers=[("word", "up", 1)])).html("".join(parts))
    assert unescape(strip_tags(marked)) == "".join(parts)


def test_the_home_page_counts_what_waits_for_those_who_may_moderate(desk, member, outsider):
    receive(desk, "a", "Your password?")
    assert "1 posting to review" in words(member("moderator").get("/admin/"))
    assert "to review" not in words(member("read-only").get("/admin/")) + words(outsider.get("/admin/"))


def test_the_model_page_reports_what_audits_found(trained, operator, actor):
    for name, label in zip("abcd", ["improper", "proper", "proper", "proper"], strict=True):
        decisions.decide(receive(trained, name), label, actor)
    trained.postings.filter(external_id__in="abcd").update(audited=True)
    page = words(operator.get(trained.url("model")))
    assert "Of 4 allowed postings audited at random, 1 was improper: 25.0%." in page
    assert "very likely under 80.6%" in page
    for name in ("roc", "precision-recall", "workload"):
        assert b"The threshold" in operator.get(trained.url("chart", 1, name)).content


def test_an_operator_edits_rules_and_settings(desk, operator):
    rule = {
        "name": "Gambling",
        "slug": "gambling",
        "explanation": "No bets.",
        "hard_phrases": " casino \r\n\r\nbet",
    }
    operator.post(desk.url("new_rule"), rule)
    assert "Another rule has this short name" in words(operator.post(desk.url("new_rule"), rule))
    assert "hard_rule" in receive(desk, "a", "Visit the casino").triggers
    operator.post(desk.url("rule", desk.rules.get(slug="gambling").pk), {"delete": ""})
    assert "hard_rule" not in receive(desk, "b", "Visit the casino").triggers

    form = {"target_recall": 90, "audit_share": 1.5, "crowd_per_day": 0, "strategy": "skip/skip"}
    operator.post(desk.url("settings"), form)
    desk.refresh_from_db()
    assert (desk.target_recall, desk.audit_share, desk.strategy) == (0.9, 0.015, "skip/skip")


def test_an_upload_is_scored_and_can_be_searched_and_downloaded(desk, operator):
    postings = "id,title,instructions,label,size\n007,=Photos,Sort them,,3\n7,Old,Your password,improper,1\n"
    page = upload(operator, desk, postings=postings, votes="posting,worker,label\n007,w,proper\n")
    assert "2 postings: 1 with a label, and 1 sent to review. 1 new vote." in page
    assert not Upload.objects.exists()
    found = operator.get(desk.url("postings"), {"q": "photo"}).context["page"]
    assert [(posting.external_id, posting.crowd_label) for posting, _ in found] == [("007", "proper")]
    file = b"".join(operator.get(desk.url("download"), {"status": "waiting"}).streaming_content)
    [row] = csv.DictReader(io.StringIO(file.decode("utf-8-sig")))
    assert (row["id"], row["title"], row["decision"]) == ("007", "'=Photos", "review")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"postings": "id,instructions,label\n1,a,\n2,b,spam\n"}, "postings.csv, row 3"),
        ({"postings": "id,instructions\n1,a\n", "votes": "posting,worker,label\n2,w,proper\n"}, "not here"),
    ],
)
def test_a_bad_upload_names_its_cause_and_stores_nothing(desk, operator, files, cause):
    assert cause in upload(operator, desk, **files)
    assert not Posting.objects.exists()


def test_query_counts_do_not_grow_with_the_postings(trained, operator, actor):
    def counts(start, stop):
        arrivals = [
            Arrival(str(n), "password", text("improper", f"n{n}"), f"r{n % 2}") for n in range(start, stop)
        ]
        intake.receive(trained, arrivals, actor)
        found = []
        for name in LISTS:
            with CaptureQueriesContext(connection) as queries:
                operator.get(trained.url(name))
            found.append(len(queries))
        return found

    counts(0, 4)
    few, many = counts(4, 6), counts(6, 80)
    assert all(after <= before + 2 for before, after in zip(few, many, strict=True))
    assert max(many) <= 30
