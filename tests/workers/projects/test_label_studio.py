import json

import pytest
from django.test import Client
from django.urls import reverse

from tests import uploads
from workers.projects.admin import pages
from workers.projects.label_studio import links, views
from workers.projects.models import Answer, LabelStudioLink


def annotation(number, label, *, worker=1, minute=0, controls=("topic",), **more):
    result = [
        {"from_name": name, "type": "choices", "value": {"choices": label.split()}} for name in controls
    ]
    result.append({"from_name": "why", "type": "textarea", "value": {"text": ["Because."]}})
    when = f"2025-01-25T19:{minute:02}:02.467323Z"
    return {"id": number, "task": 5, "completed_by": worker, "result": result, "updated_at": when, **more}


def post(project, token, body):
    url = reverse("crowdqc:label_studio_webhook", args=[project.pk])
    client = Client(enforce_csrf_checks=True)
    return client.post(url, body, "application/json", headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
def token(project, actor):
    return links.connect(project, actor)


@pytest.fixture
def send(project, token):
    def send(action, sender=3, **content):
        about = {
            "project": {"id": sender, "token": "their secret"},
            "task": {"id": 5, "data": {"text": "A report"}},
        }
        return post(project, token, {"action": action, **about, **content})

    return send


def labels(project):
    return sorted(Answer.objects.of(project).values_list("worker__external_id", "label"))


def test_created_updated_and_deleted_annotations_are_applied(send, project, run_jobs):
    send("ANNOTATION_CREATED", annotation=annotation(1, "sport", lead_time=4.5))
    first = Answer.objects.get()
    assert (first.label, first.seconds, first.question.text) == ("sport", 4.5, "A report")
    send("ANNOTATION_UPDATED", annotation=annotation(1, "sport news", minute=5))
    assert Answer.objects.values_list("label", "batch").get() == ("news|sport", first.batch_id)
    run_jobs()
    assert project.verdicts.count() == 1
    send("ANNOTATIONS_DELETED", annotations=[{"id": 1}, {"id": 99}])
    assert labels(project) == []


def test_a_repeated_or_overtaken_event_changes_nothing(send, project):
    for label, minute in [("new", 5), ("new", 5), ("old", 1)]:
        assert send("ANNOTATION_UPDATED", annotation=annotation(1, label, minute=minute)).status_code == 200
    assert (labels(project), project.batches.count()) == ([("1", "new")], 1)


def test_a_workers_earlier_annotation_stands_again_when_the_later_is_deleted(send, project):
    send("ANNOTATIONS_CREATED", annotation=[annotation(1, "early"), annotation(2, "late", minute=9)])
    assert labels(project) == [("1", "late")]
    send("ANNOTATIONS_DELETED", annotations=[{"id": 2}])
    assert labels(project) == [("1", "early")]


def test_a_skip_is_no_answer(send, project):
    send("ANNOTATION_CREATED", annotation=annotation(1, "sport"))
    send("ANNOTATION_UPDATED", annotation=annotation(1, "sport", minute=1, was_cancelled=True))
    assert labels(project) == []


def test_ground_truth_is_gold_and_no_vote_for_as_long_as_it_is_marked(send, project):
    send("ANNOTATION_CREATED", annotation=annotation(1, "sport"))
    send("ANNOTATION_UPDATED", annotation=annotation(1, "sport", minute=1, ground_truth=True))
    assert (labels(project), project.gold.get().accepted) == ([], ["sport"])
    send("ANNOTATION_UPDATED", annotation=annotation(1, "sport", minute=2))
    assert (labels(project), project.gold.count()) == ([("1", "sport")], 0)


def test_an_export_and_the_link_do_not_count_an_annotation_twice(send, project, operator):
    both = [annotation(1, "sport"), annotation(2, "news", worker=2), annotation(3, "news", worker=3)]
    send("ANNOTATION_CREATED", annotation=both[0])
    uploads.store(operator, project, answers=json.dumps([{"id": 5, "data": {}, "annotations": both}]))
    send("ANNOTATION_UPDATED", annotation=annotation(2, "sport", worker=2, minute=1))
    send("ANNOTATIONS_DELETED", annotations=[{"id": 3}])
    assert labels(project) == [("1", "sport"), ("2", "sport")]


def test_with_several_controls_annotations_wait_until_one_is_chosen(send, project, operator):
    send("ANNOTATION_CREATED", annotation=annotation(1, "sport", controls=("topic", "tone")))
    assert labels(project) == []
    assert "several controls" in operator.get(reverse("admin:index")).text
    operator.post(pages.url("label_studio", project), {"control": "topic"})
    assert labels(project) == [("1", "sport")]


def test_only_the_links_current_token_is_accepted(project, other_project, token, operator, actor):
    event = {"action": "PROJECT_UPDATED"}
    assert post(project, token, event).status_code == 200
    assert post(other_project, token, event).status_code == 401
    new = operator.post(pages.url("label_studio", project), {"connect": ""}).context["token"]
    assert [post(project, each, event).status_code for each in (token, new)] == [401, 200]
    assert new not in operator.get(pages.url("label_studio", project)).text
    operator.post(pages.url("label_studio", project), {"disconnect": ""})
    assert [post(project, each, event).status_code for each in (new, "")] == [401, 401]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{", "not JSON"),
        ([], "not shaped like"),
        ({"action": "ANNOTATION_CREATED"}, "Send payload"),
        (
            {"action": "ANNOTATIONS_DELETED", "project": {"id": 3}, "annotations": [{"id": None}]},
            "lacks the id",
        ),
        (
            {"action": "ANNOTATION_CREATED", "project": {"id": 3}, "annotation": {"result": 5}},
            "not shaped like",
        ),
    ],
)
def test_a_bad_event_is_refused_and_shown_to_the_operator(project, token, operator, body, message):
    assert post(project, token, body).status_code == 400
    assert message in operator.get(pages.url("label_studio", project)).text


def test_another_label_studio_project_cannot_share_the_link(send, project):
    send("ANNOTATION_CREATED", annotation=annotation(1, "sport"))
    assert send("ANNOTATION_CREATED", sender=4, annotation=annotation(2, "news", worker=2)).status_code == 400
    assert labels(project) == [("1", "sport")]
    assert "their secret" not in str(list(LabelStudioLink.objects.values()))


def test_an_event_past_the_limit_is_refused(send, monkeypatch):
    monkeypatch.setattr(views, "MAX_BYTES", 10)
    assert send("ANNOTATION_CREATED", annotation=annotation(1, "sport")).status_code == 413
