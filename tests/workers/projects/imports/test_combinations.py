"""Every mix of files through the pages, and imports that overlap."""

from itertools import combinations, permutations

import pytest

from tests.uploads import preview, store, undo
from workers.projects.admin import pages
from workers.projects.models import Answer

HEAD = "task,worker,label\n"
FILES = {
    "answers": HEAD + "1,ann,yes\n1,bo,no\n2,ann,no\n",
    "gold": "task,label\n1,yes\n",
    "questions": "id,text,options,gold\n2,Two?,yes|no,\n3,Three?,yes|no,no\n",
}
NAMED = {"answers": {"1", "2"}, "gold": {"1"}, "questions": {"2", "3"}}
MIXES = [mix for size in (1, 2, 3) for mix in combinations(FILES, size)]


def question_names(project):
    return set(project.questions.values_list("external_id", flat=True))


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_any_mix_of_files_is_previewed_imported_and_undone(operator, project, run_jobs, mix):
    contents = {kind: FILES[kind] for kind in mix}
    if mix == ("gold", "questions"):
        contents["questions"] += "1,One?,yes|no,\n"
    named = set().union(*(NAMED[kind] for kind in mix))
    upload = preview(operator, project, **contents)
    address, undoing = upload.get_absolute_url(), pages.url("import_undo", project, upload.pk)
    shown = operator.get(address).text
    assert 'name="import"' in shown
    assert (f"<strong>{len(named)}</strong>questions" in shown) == (mix != ("gold",))

    assert "Importing" in operator.post(address, {"import": ""}, follow=True).text
    run_jobs()
    assert "<strong>Stored " in operator.get(address).text
    assert upload.name in operator.get(pages.url("imports", project)).text
    assert question_names(project) == named
    assert Answer.objects.count() == 3 * ("answers" in mix)
    assert project.gold.count() == ("gold" in mix) + ("questions" in mix)

    assert "This takes back" in operator.get(undoing).text
    assert "Being undone" in operator.post(undoing, follow=True).text
    run_jobs()
    assert "This import was undone" in operator.get(address).text
    assert (question_names(project), Answer.objects.count()) == (set(), 0)


OVERLAPS = {
    "gold that the others answer": [
        {"answers": HEAD + "1,ann,yes\n", "gold": "task,label\n1,yes\n2,yes\n"},
        {"answers": HEAD + "1,ann,yes\n2,ann,yes\n"},
    ],
    "texts for answered questions": [{"answers": FILES["answers"]}, {"questions": "id,text\n1,One?\n"}],
    "a repeat after other workers' answers": [
        {"answers": HEAD + "1,ann,yes\n"},
        {"answers": HEAD + "1,bo,yes\n"},
        {"answers": HEAD + "1,ann,yes\n"},
    ],
    "a repeat after a key": [
        {"answers": FILES["answers"]},
        {"gold": FILES["gold"]},
        {"answers": FILES["answers"]},
    ],
}


@pytest.mark.parametrize(
    ("case", "order"),
    [(case, order) for case in OVERLAPS for order in permutations(range(len(OVERLAPS[case])))],
)
def test_a_question_goes_with_the_last_import_that_names_it(operator, project, case, order):
    left = {n: store(operator, project, **contents) for n, contents in enumerate(OVERLAPS[case])}
    for undone in order:
        undo(operator, left.pop(undone))
        rows = [row for n in left for text in OVERLAPS[case][n].values() for row in text.splitlines()[1:]]
        assert question_names(project) == {row.split(",")[0] for row in rows}


def test_the_preview_counts_the_answers_that_the_project_already_has(operator, project, platform):
    def shown(into):
        upload = preview(operator, into, answers=HEAD + "1,ann,no\n1,bo,no\n2,bo,no\n3,ann,no\n3,bo,no\n")
        return operator.get(upload.get_absolute_url()).text

    store(operator, project, answers=FILES["answers"])
    assert "already has 2 of these answers, which leaves 3 new ones. For 1 of them" in shown(project)
    assert "already has" not in shown(platform.projects.create(name="Other", slug="other"))


def test_an_imports_report_follows_the_undoing_of_those_it_repeats(operator, project):
    def report(upload):
        upload.refresh_from_db()
        return [upload.outcome[name] for name in ("answers", "existing", "conflicting")]

    first, second, third = (
        store(operator, project, answers=HEAD + rows)
        for rows in ("1,ann,yes\n1,bo,no\n", "1,ann,no\n1,bo,no\n2,bo,no\n", "1,ann,yes\n")
    )
    assert (report(second), report(third)) == ([1, 2, 1], [0, 1, 0])
    undo(operator, first)
    assert (report(second), report(third)) == ([3, 0, 0], [0, 1, 1])
    assert "already in the project" not in operator.get(second.get_absolute_url()).text
    undo(operator, second)
    assert report(third) == [1, 0, 0]
