"""What is scored of the words that a tied project shows its workers."""

from collections.abc import Collection, Iterator
from hashlib import sha256
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Least

from tasks_moderation.models import PhraseSearch
from tasks_moderation.rulebook import Rulebook
from workers.projects import projects
from workers.projects.models import Project, Question

NEWEST_QUESTIONS = 200
MOST_HARD_PHRASES = 20
_QUESTION_LENGTH, _INSTRUCTIONS_LENGTH, _CONTEXT = 500, 20_000, 100
_SEARCHED_TOGETHER = 500


def of(project: Project, rulebook: Rulebook) -> list[str]:
    """The instructions, the start of the newest questions, and the words around any other hard phrase."""
    texts = _worded(project).order_by("-pk").values_list("text", flat=True)
    newest = [text[:_QUESTION_LENGTH] for text in texts[:NEWEST_QUESTIONS]]
    read = list(dict.fromkeys(filter(None, [project.instructions[:_INSTRUCTIONS_LENGTH], *reversed(newest)])))
    passages = {match.phrase: "" for match in rulebook.find("\n".join(read))}
    for *_, phrase, passage in [*_hard(project.instructions, rulebook), *_in_questions(project, rulebook)]:
        passages.setdefault(phrase, passage)
    return read + list(filter(None, passages.values()))[:MOST_HARD_PHRASES]


def forget(project: Project, question_ids: Collection[int] | None) -> None:
    """Have the next search go back to the first of these changed questions or, with none, to the start."""
    unchanged = min(question_ids or [1]) - 1
    searched = PhraseSearch.objects.filter(pk=project.pk)
    searched.update(last_question=Least("last_question", unchanged), edits=F("edits") + 1)


def _in_questions(project: Project, rulebook: Rulebook) -> list[Any]:
    """`PhraseSearch.found`, brought up to date. Only questions that have not been searched are read."""
    search = _search_of(project)
    phrases = sha256(repr([rule.hard_phrases for rule in rulebook.rules]).encode()).hexdigest()
    last = start = search.last_question if search.phrases == phrases else 0
    found = {each[1]: each for each in search.found if each[0] <= start}
    rows = _worded(project).filter(pk__gt=start).order_by("pk").values_list("pk", "text").iterator()
    while some := list(islice(rows, _SEARCHED_TOGETHER)):
        last = some[-1][0]
        if any(phrase not in found for phrase, _ in _hard("\n".join(text for _, text in some), rulebook)):
            for pk, text in some:
                for phrase, passage in _hard(text, rulebook):
                    found.setdefault(phrase, [pk, phrase, passage])
    if last > start:
        # Not if questions have changed meanwhile, which this search may have missed.
        unedited = PhraseSearch.objects.filter(pk=project.pk, edits=search.edits)
        unedited.update(phrases=phrases, last_question=last, found=list(found.values()))
    return list(found.values())


def _search_of(project: Project) -> PhraseSearch:
    if search := PhraseSearch.objects.filter(pk=project.pk).first():
        return search
    with transaction.atomic():
        projects.lock(project)  # A change that is under way would find no row to mark.
        return PhraseSearch.objects.get_or_create(project=project)[0]


def _hard(text: str, rulebook: Rulebook) -> Iterator[tuple[str, str]]:
    for match in rulebook.find(text):
        if rulebook.is_hard(match.phrase):
            yield match.phrase, text[max(match.start - _CONTEXT, 0) : match.end + _CONTEXT]


def _worded(project: Project) -> QuerySet[Question]:
    return Question.objects.of(project).exclude(text="")
