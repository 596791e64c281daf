import pytest

from tests import crowds
from workers.projects import gold
from workers.projects.admin.pages import url
from workers.screening import gold_health


@pytest.fixture
def planted(project, actor, run_jobs):
    """An easy gold question with a wrong key, and its true answer."""
    simulated = crowds.fill(project, honest=60, cheats=5, questions=40)
    easiest = min(simulated.answers.gold[:, 0], key=simulated.difficulty.__getitem__)
    name, truth = simulated.answers.questions[easiest], simulated.truth[easiest]
    gold.set_keys(project, {name: [min({"option 1", "option 2"} - {truth})]}, actor)
    run_jobs()
    return project.questions.get(external_id=name), truth


def test_a_suspect_key_is_corrected_in_one_click(operator, project, planted, run_jobs):
    question, truth = planted
    [shown] = operator.get(url("gold", project)).context["suspect"]
    assert (shown.question, shown.likely_label) == (question, truth)
    assert shown.for_key < shown.for_likely == question.answers.filter(label=truth).count()
    [notice] = [each for each in operator.get("/admin/").context["waiting"] if "Suspect" in each.title]
    assert notice.url == url("gold", project)
    operator.post(url("gold_rule", project, question.pk), {"label": truth})
    run_jobs()
    assert project.gold.get(pk=question.pk).accepted == [truth]
    assert not gold_health.suspect(project)


def test_a_confirmed_key_is_trusted_only_until_it_changes(operator, project, planted, actor, run_jobs):
    question, truth = planted
    operator.post(url("gold_rule", project, question.pk))
    run_jobs()
    assert not gold_health.suspect(project)
    gold.set_keys(project, {question.external_id: [max({"option 3", "option 4"} - {truth})]}, actor)
    run_jobs()
    assert gold_health.suspect(project).get().question == question


def test_the_offered_questions_become_gold_with_their_true_answers(operator, project):
    simulated = crowds.fill(project)
    truth = dict(zip(simulated.answers.questions, simulated.truth, strict=True))
    offered = [each.question_id for each in operator.get(url("gold", project)).context["candidates"]]
    operator.post(url("gold_promote", project), {"selected": offered})
    made = dict(project.gold.filter(pk__in=offered).values_list("question__external_id", "accepted"))
    assert len(made) == len(offered) > 5
    assert made == {name: [truth[name]] for name in made}
