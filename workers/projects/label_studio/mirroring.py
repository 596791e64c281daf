"""Keeping a project's answers and gold in step with the annotations that its link has heard of."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from workers.formats.choices import is_offered
from workers.formats.errors import InputError, quoted
from workers.platforms import audit, bulk
from workers.platforms.audit import Actor
from workers.projects import answers, gold, names, projects, signals
from workers.projects.label_studio.events import Event
from workers.projects.models import Answer, Batch, LabelStudioLink, Project, Question
from workers.projects.models.label_studio import Annotation

ACTOR = Actor("Label Studio")


@transaction.atomic
def apply(link: LabelStudioLink, event: Event) -> None:
    """Safe to repeat, and an update that arrives after a newer one changes nothing."""
    projects.lock(link.project)
    link.refresh_from_db()
    link.heard_at = timezone.now()
    if event.sender:
        if link.sender not in ("", event.sender):
            raise InputError(
                f"The event is from Label Studio's project {event.sender}, "
                f"and this link belongs to its project {link.sender}. Give each its own project here."
            )
        link.sender, link.problem = event.sender, ""
        link.controls = sorted({*link.controls, *(name for each in event.saved for name in each.labels)})
        if not link.control and len(link.controls) == 1:
            [link.control] = link.controls
        _mirror(link, *_record(link, event))
    link.save()


@transaction.atomic
def choose_control(link: LabelStudioLink, control: str, actor: Actor) -> None:
    """Take the answers from this control, in the annotations received so far too."""
    projects.lock(link.project)
    link.refresh_from_db()
    if control not in link.controls:
        raise InputError(f"No annotation has had choices in a control named {control!r}.")
    link.control, link.problem = control, ""
    heard = list(link.annotations.all())
    _mirror(link, heard, {each.question_id for each in heard if each.ground_truth})
    link.save()
    audit.record(
        link.project.platform_id, actor, "Chose the Label Studio control", link.project.name, control=control
    )


def _record(link: LabelStudioLink, event: Event) -> tuple[list[Annotation], set[int]]:
    """Store the event. Returns the annotations that it touched, and the questions whose key it changed."""
    project = link.project
    new = {"external_id": list(event.texts), "text": list(event.texts.values())}
    bulk.insert(Question, new, {"project_id": project.pk}, unique=["project_id", "external_id"])
    questions = names.question_ids(project, (each.question for each in event.saved))
    workers = names.worker_ids(project.platform_id, (each.worker for each in event.saved))
    known = {
        each.external_id: each
        for some in bulk.slices([*event.deleted, *(each.id for each in event.saved)])
        for each in link.annotations.filter(external_id__in=some)
    }
    touched, keyed = [], set()
    for saved in event.saved:
        row = known.setdefault(
            saved.id, Annotation(link=link, external_id=saved.id, labels={}, ground_truth=False)
        )
        if row.pk and row.updated_at > saved.updated_at:
            continue
        before = row.labels if row.ground_truth else {}
        row.question_id, row.worker_id = questions[saved.question], workers[saved.worker]
        row.labels, row.ground_truth = saved.labels, saved.ground_truth
        row.seconds, row.updated_at = saved.seconds, saved.updated_at
        row.save()
        touched.append(row)
        if before != (row.labels if row.ground_truth else {}):
            keyed.add(row.question_id)
    for some in bulk.slices(event.deleted):
        link.annotations.filter(external_id__in=some).delete()
        touched += [known[name] for name in some if name in known]
        keyed |= {known[name].question_id for name in some if name in known and known[name].ground_truth}
        # An annotation from before the link is known only from the export that brought its answer.
        imported = Answer.objects.of(project).filter(
            source_id__in=[name for name in some if name not in known]
        )
        touched += [
            Annotation(external_id=name, question_id=question, worker_id=worker)
            for name, question, worker in imported.values_list("source_id", "question_id", "worker_id")
        ]
    return touched, keyed


def _mirror(link: LabelStudioLink, touched: Sequence[Annotation], keyed: Collection[int]) -> None:
    project = link.project
    question_ids = list({each.question_id for each in touched})
    votes, keys = _standing(link, question_ids)
    gone = {(each.question_id, each.worker_id, each.external_id) for each in touched}
    pairs = {(question, worker) for question, worker, _ in gone}
    answers.claim(project, pairs)
    changed = False
    for some in bulk.slices(question_ids):
        for answer in Answer.objects.filter(question__in=some):
            pair = answer.question_id, answer.worker_id
            if pair in pairs and (vote := votes.pop(pair, None)):
                # It keeps its batch, so an edit does not move old work into a fresh window of evidence.
                given = {name: column[0] for name, column in _columns(link, [vote]).items()}
                if any(getattr(answer, name) != value for name, value in given.items()):
                    changed |= bool(Answer.objects.filter(pk=answer.pk).update(**given))
            elif (*pair, answer.source_id) in gone:
                changed |= bool(answer.delete())
    if new := [vote for pair, vote in votes.items() if pair in pairs]:
        batch = project.batches.create(kind=Batch.Kind.API)
        changed |= bool(answers.add(batch, _columns(link, new)))
    if changed:
        signals.answers_changed.send(Project, project=project, question_ids=question_ids)
    for some in bulk.slices(list(keyed) if link.control else []):
        named = Question.objects.filter(pk__in=some).values_list("external_id", "pk")
        gold.set_keys(project, {name: keys[pk] for name, pk in named}, ACTOR, "Its ground truth changed.")


def _standing(
    link: LabelStudioLink, question_ids: Sequence[int]
) -> tuple[dict[tuple[int, int], Annotation], dict[int, set[str]]]:
    """Each worker's latest annotation of each question, and each question's ground truth."""
    votes, keys = {}, defaultdict(set)
    for some in bulk.slices(question_ids):
        heard = (
            link.annotations.filter(question__in=some).select_related("question").order_by("updated_at", "pk")
        )
        for each in heard:
            if not (label := each.labels.get(link.control)):
                continue
            if not is_offered(label, each.question.options, each.question.multiple):
                link.problem = (
                    f"Annotation {each.external_id} was left out: {label!r} is not among the options "
                    f"{quoted(each.question.options)} of question {each.question}."
                )
            elif each.ground_truth:
                keys[each.question_id].add(label)
            else:
                votes[each.question_id, each.worker_id] = each
    return votes, keys


def _columns(link: LabelStudioLink, votes: Sequence[Annotation]) -> dict[str, list[Any]]:
    return {
        "question_id": [each.question_id for each in votes],
        "worker_id": [each.worker_id for each in votes],
        "label": [each.labels[link.control] for each in votes],
        "seconds": [each.seconds for each in votes],
        "submitted_at": [each.updated_at for each in votes],
        "source_id": [each.external_id for each in votes],
    }
