import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks_moderation import configuration, decisions, desks, intake, reports, scoring
from tasks_moderation.intake import Arrival
from tasks_moderation.models import ExpertLabel, Posting
from tests.postings import events, history, receive, text
from workers.formats.errors import InputError
from workers.formats.question_rows import QuestionRow
from workers.projects import projects, questions


def test_on_day_one_everything_is_reviewed_and_red_flags_rank_it(desk):
    plain = receive(desk, "plain", "Sort these photos.")
    one = receive(desk, "one", "Sign up and sort photos.")
    two = receive(desk, "two", "Sign up, then find us on Telegram.")
    assert [each.decision for each in (plain, one, two)] == ["review"] * 3
    assert list(desk.postings.queue()) == [two, one, plain]
    assert "Red flag: “telegram”" in scoring.reasons(two)


def test_a_model_allows_the_harmless_and_reviews_the_risky_but_never_rejects(trained):
    good, bad = receive(trained, "good"), receive(trained, "bad", text("improper", "new"))
    assert (good.status, good.triggers) == ("allowed", {})
    assert (bad.status, list(bad.triggers)) == ("waiting", ["high_risk"])
    assert bad.risk > good.risk
    assert any(reason.startswith("Wording") for reason in scoring.reasons(bad))
    assert [(each["id"], each["decision"]) for each in events(trained, "posting.scored")] == [
        ("good", "allow"),
        ("bad", "review"),
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "Your ｐａｓｓ\u200bword"},
        {"links": ["https://example.com/enter-password"]},
        {"questions": ["パスワードは？"]},
    ],
)
def test_a_hard_phrase_anywhere_forces_review_and_heads_the_queue(trained, fields):
    receive(trained, "risky", text("improper", "new"))
    posting = receive(trained, "hard", **fields)
    assert "hard_rule" in posting.triggers
    assert trained.postings.queue().first() == posting


def test_only_a_requesters_first_posting_is_forced_even_within_one_call(trained, actor):
    arrivals = [Arrival(name, "", text("proper", name), "newcomer") for name in "ab"]
    assert [each.decision for each in intake.receive(trained, arrivals, actor)] == ["review", "allow"]


def test_turning_off_first_postings_releases_those_held_for_it(trained, actor, run_jobs):
    held = receive(trained, "a", requester="newcomer")
    configuration.update(trained, actor, review_first_posting=False)
    run_jobs()
    held.refresh_from_db()
    assert held.status == receive(trained, "b", requester="another").status == "allowed"


def test_a_repeat_changes_nothing(desk):
    fields = {"requester": "r", "reward": 0.1, "features": {"size": "3"}, "links": ["https://example.com"]}
    assert receive(desk, "a", **fields).pk == receive(desk, "a", **fields).pk
    assert len(events(desk, "posting.scored")) == 1


def test_an_edit_is_scored_again_and_its_approval_stays_with_the_old_text(trained, actor):
    first = receive(trained, "a")
    decisions.decide(first, "proper", actor)
    second = receive(trained, "a", text("improper", "edit"))
    first.refresh_from_db()
    assert (second.version, second.status, second.label) == (2, "waiting", "")
    assert (first.status, first.label, first.rank) == ("replaced", "proper", None)


def test_edits_never_escape_a_review_that_is_owed(trained, actor, platform):
    decisions.decide(receive(trained, "rejected", text("improper", "x")), "improper", actor)
    receive(trained, "first", requester="newcomer")
    reports.file(receive(trained, "reported"), platform.workers.create(external_id="w"), "")
    for edit in range(2):
        for name, trigger in {"rejected": "edited", "first": "first_posting", "reported": "report"}.items():
            assert list(receive(trained, name, text("proper", f"{name}{edit}")).triggers) == [trigger]


def test_a_near_copy_of_a_rejected_posting_is_caught_before_any_retraining(trained, actor, other_platform):
    original = receive(trained, "original")
    decisions.decide(original, "improper", actor)
    copy = receive(trained, "copy", original.instructions.upper() + " thanks")
    assert (copy.decision, copy.copy_of_id) == ("review", original.pk)
    assert receive(desks.of(other_platform.pk), "copy", original.instructions).copy_of_id is None


def test_a_copy_is_caught_in_the_call_that_brings_its_rejected_original(trained, actor):
    words = text("proper", "twice")
    copy, _ = intake.receive(
        trained, [Arrival("copy", "", words), Arrival("o", "", words, label="improper")], actor
    )
    assert "near_copy" in copy.triggers


def test_audited_postings_are_queued_but_stay_allowed(trained, actor):
    configuration.update(trained, actor, audit_share=0.5)
    arrivals = [Arrival(str(n), "", text("proper", f"audit{n}")) for n in range(200)]
    allowed = [each for each in intake.receive(trained, arrivals, actor) if each.status == "allowed"]
    audited = {each.pk for each in allowed if each.audited}
    assert 0.25 < len(audited) / len(allowed) < 0.75
    assert {each.pk for each in trained.postings.queue().filter(status="allowed")} == audited


def test_history_is_stored_as_decided_without_events(desk, actor):
    intake.receive(desk, history(2), actor)
    assert sorted(desk.postings.values_list("status", flat=True)) == ["approved"] * 2 + ["rejected"] * 2
    assert events(desk, "posting.decided") == events(desk, "posting.scored") == []


def test_sending_a_label_again_does_not_overrule_a_later_decision(desk, actor):
    decisions.decide(receive(desk, "a", label="proper"), "improper", actor)
    assert receive(desk, "a", label="proper").status == "rejected"
    assert ExpertLabel.objects.count() == 2


def test_a_label_for_a_waiting_posting_decides_it(desk):
    receive(desk, "a")
    assert receive(desk, "a", label="proper").status == "approved"
    assert [each["status"] for each in events(desk, "posting.decided")] == ["approved"]


def test_new_questions_of_a_tied_project_are_scored(trained, project, actor, run_jobs):
    assert receive(trained, "a", project="words").status == "allowed"
    questions.store(project, [QuestionRow("q", "What is your password?", ("a", "b"))], actor)
    run_jobs()
    edited = intake.current(trained, ["a"])["a"]
    assert (edited.version, edited.project, "hard_rule" in edited.triggers) == (2, project, True)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (Arrival("good", "", "other words"), "given twice"),
        (Arrival("b", "", "x" * (intake.MAX_TEXT + 1)), "The limit is 200,000"),
        (Arrival("b", "", "a\0b"), "null character"),
        (Arrival("b", "", "x", "r" * 256), "requester id"),
        (Arrival("b", "", "x", project="words"), "no project 'words'"),
    ],
)
def test_one_bad_posting_stores_none(desk, actor, other_project, bad, cause):
    with pytest.raises(InputError, match=cause):
        intake.receive(desk, [Arrival("good", "", "words"), bad], actor)
    assert not Posting.objects.exists()


@given(st.lists(st.sampled_from(["edit", "repeat", "proper", "improper", "undo", "report"]), max_size=8))
def test_a_project_is_paused_exactly_while_a_rejection_is_unanswered(desk, project, actor, steps):
    desk.postings.all().delete()
    project.paused = False
    project.save()
    posting, paused = receive(desk, "a", project="words"), [False]
    for n, step in enumerate(steps):
        if step in ("edit", "repeat"):
            posting = receive(desk, "a", f"edit {n}" if step == "edit" else posting.instructions)
            paused = paused[-1:] if step == "edit" else paused
        elif step == "report":
            posting = reports.file(posting, desk.platform.workers.get_or_create(external_id=str(n))[0], "")
        elif step != "undo":
            before = decisions.standing(posting)
            if decisions.decide(posting, step, actor) != before:
                paused.append(step == "improper")
        elif made := decisions.standing(posting):
            posting = decisions.undo(made, actor)
            paused.pop()
        project.refresh_from_db()
        assert project.paused == paused[-1]
        [stored] = desk.postings.current()
        assert (stored.rank is not None) == (stored.status == "waiting")


def test_a_hard_phrase_cannot_be_buried_under_newer_questions(trained, project, actor):
    harmless = [QuestionRow(f"q{n}", f"Is this cat number {n}?", ("a", "b")) for n in range(700)]
    questions.store(project, [QuestionRow("q", "What is your password?", ("a", "b"))], actor)
    questions.store(project, harmless, actor)
    assert "hard_rule" in receive(trained, "a", project="words").triggers


def test_new_instructions_of_a_tied_project_are_scored(trained, project, actor, run_jobs):
    receive(trained, "a", project="words")
    projects.update(project, actor, instructions="First: what is your password?")
    run_jobs()
    assert "hard_rule" in intake.current(trained, ["a"])["a"].triggers
