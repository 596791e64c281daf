"""Small live projects."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F

from workers.hits import assignments, work_settings
from workers.hits.assignments import Reply
from workers.hits.models import Assignment, Lease
from workers.platforms.audit import Actor
from workers.projects import signals
from workers.projects.models import GoldQuestion, Project, Question, Worker
from workers.screening import decisions, verdicts

OPTIONS = ["red", "green", "blue", "grey"]
TESTER = Actor("tester")


def right(name):
    return OPTIONS[int(name[1:]) % 4]


def wrong(name):
    return OPTIONS[int(name[1:]) % 4 - 1]


@transaction.atomic
def stock(project, work=30, gold=0, question=None, **settings):
    """Add questions `q0`... and gold `g0`..., each with the fields in `question`, and change settings."""
    names = [f"q{n}" for n in range(work)] + [f"g{n}" for n in range(gold)]
    made = Question.objects.bulk_create(
        Question(
            project=project, external_id=name, **{"text": f"Word {n}?", "options": OPTIONS} | (question or {})
        )
        for n, name in enumerate(names)
    )
    GoldQuestion.objects.bulk_create(
        GoldQuestion(question=each, project=project, accepted=[right(each.external_id)])
        for each in made[work:]
    )
    signals.questions_changed.send(Project, project=project, question_ids=None)
    work_settings.update(project, TESTER, **settings)


def worker(project, name):
    return Worker.objects.get_or_create(platform_id=project.platform_id, external_id=name)[0]


def ask(project, name):
    return assignments.request(project, worker(project, name))


def names(assignment):
    return [question.external_id for question in assignments.questions(assignment)]


def answer(assignment, label=right):
    """Submit one label for every question, or what `label(question id)` gives."""
    choose = label if callable(label) else lambda name: label
    return assignments.submit(assignment, [Reply(name, choose(name)) for name in names(assignment)])


def work(project, name, label=right):
    return answer(ask(project, name).assignment, label)


def wait(minutes):
    """Make every lease that much older."""
    Lease.objects.update(expires_at=F("expires_at") - timedelta(minutes=minutes))
    Assignment.objects.update(expires_at=F("expires_at") - timedelta(minutes=minutes))


def rule(project, name, value):
    """An operator's ruling. Returns the verdict as a queryset, for further decisions."""
    selected = project.verdicts.filter(pk=verdicts.of(project, worker(project, name)).pk)
    decisions.override(selected, value, TESTER, "A private note.")
    return selected
