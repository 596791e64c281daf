import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import crowds, uploads
from workers.formats.errors import InputError
from workers.platforms.models import AuditEntry
from workers.projects import answers, projects
from workers.screening import decisions
from workers.screening.models import Estimate, Verdict


def only(verdict):
    return Verdict.objects.filter(pk=verdict.pk)


def labels(project):
    return dict(Estimate.objects.of(project).values_list("question", "label"))


def test_confirming_enforces_only_proposed_exclusions(screened, actor):
    proposed = set(screened.verdicts.proposed())
    assert decisions.confirm(screened.verdicts.all(), actor) == len(proposed) > 0
    assert set(screened.verdicts.filter(enforced=True)) == proposed
    assert decisions.confirm(screened.verdicts.all(), actor) == 0


def test_an_override_survives_every_refit_and_records_who_and_why(screened, cheat, actor, run_jobs):
    decisions.override(only(cheat), "retain", actor, "Checked by phone.")
    for method in ("gold", "mixture"):
        projects.update(screened, actor, method=method)
        run_jobs()
    cheat.refresh_from_db()
    assert (cheat.value, cheat.computed) == ("retain", "exclude")
    assert cheat.reason == "Decided by an operator: Checked by phone."
    line = cheat.history.last()
    assert (line.actor, line.before, line.after, line.reason) == (
        "tester",
        "exclude",
        "retain",
        "Checked by phone.",
    )
    assert AuditEntry.objects.get(action="Overridden").reason == "Checked by phone."


@pytest.mark.parametrize(("value", "reason"), [("retain", " "), ("banned", "Why"), ("retain", "x" * 2001)])
def test_a_bad_override_changes_nothing(cheat, actor, value, reason):
    with pytest.raises(InputError):
        decisions.override(only(cheat), value, actor, reason)
    assert only(cheat).get().ruling == ""


def test_an_exclusion_takes_votes_away_and_undoing_it_restores_the_labels(screened, actor, run_jobs):
    before = labels(screened)
    honest = screened.verdicts.filter(worker__external_id__lte="w23")
    decisions.override(honest, "exclude", actor, "A slip.")
    run_jobs()
    changed = {question for question, label in labels(screened).items() if label != before[question]}
    assert changed == set(screened.runs.last().label_changes.values_list("question", flat=True)) != set()
    decisions.undo(honest, actor)
    run_jobs()
    assert labels(screened) == before


def test_reinstatement_starts_a_fresh_window_of_evidence(cheat, actor, run_jobs):
    decisions.confirm(only(cheat), actor)
    decisions.reinstate(only(cheat), actor, "Their screen was broken.")
    run_jobs()
    cheat.refresh_from_db()
    assert (cheat.value, cheat.enforced, cheat.ruling, cheat.answers) == ("probation", False, "", 60)


def test_a_ruling_is_disputed_only_once_the_evidence_turns(screened, actor, run_jobs):
    spared = screened.verdicts.filter(value="redirect", by_gold="exclude")[0]
    decisions.override(only(spared), "retain", actor, "Known to us.")
    decisions.override(screened.verdicts.proposed(), "probation", actor, "One more chance.")
    run_jobs()
    assert not screened.verdicts.disputed().exists()
    projects.update(screened, actor, method="gold")
    run_jobs()
    assert list(screened.verdicts.disputed()) == [spared]


@settings(max_examples=15)
@given(steps=st.lists(st.sampled_from(["confirm", "release", "reinstate", "retain", "exclude"]), max_size=5))
def test_undo_takes_back_any_run_of_decisions_one_by_one(cheat, actor, steps):
    def standing():
        row = only(cheat).values().get()
        return row | {"changed_at": None, "state": bytes(row["state"])}

    with transaction.atomic():
        earlier = []
        for number, step in enumerate(steps):
            before = standing()
            value = [] if hasattr(decisions, step) else [step]
            if getattr(decisions, step, decisions.override)(only(cheat), *value, actor, f"Step {number}"):
                earlier.append(before)
        while earlier:
            assert decisions.undo(only(cheat), actor) == 1
            assert standing() == earlier.pop()
        assert decisions.undo(only(cheat), actor) == 0
        transaction.set_rollback(True)


def test_probation_by_an_operator_does_not_vouch_for_a_cheats_votes(screened, cheat, actor, run_jobs):
    answers.store(screened, "api", ["alone"], [cheat.worker.external_id], ["option 1"])
    for ruling, label in [("probation", ""), ("redirect", "option 1")]:
        decisions.override(only(cheat), ruling, actor, "Watching.")
        run_jobs()
        assert Estimate.objects.of(screened).get(question__external_id="alone").label == label


def test_an_exclusion_that_loses_its_evidence_is_disputed_until_confirmed(screened, cheat, actor, run_jobs):
    decisions.confirm(only(cheat), actor)
    cheat.worker.answers.all().delete()
    run_jobs()
    assert list(screened.verdicts.disputed()) == [cheat]
    decisions.confirm(only(cheat), actor)
    assert (screened.verdicts.disputed().count(), only(cheat).get().enforced) == (0, True)


def test_importing_the_same_file_again_does_not_cancel_a_reinstatement(project, operator, actor, run_jobs):
    rows = zip(*crowds.columns(crowds.simulate().answers), strict=True)
    file = "\n".join(map(",".join, [("question", "worker", "label"), *rows]))
    upload = uploads.store(operator, project, answers=file)
    cheat = project.verdicts.proposed().first()
    decisions.reinstate(only(cheat), actor, "Appeal upheld.")
    uploads.undo(operator, upload)
    uploads.store(operator, project, answers=file)
    assert only(cheat).values_list("value", "answers").get() == ("probation", 60)
