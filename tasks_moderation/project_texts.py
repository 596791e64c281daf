"""What is scored of the words that a tied project shows its workers."""

from itertools import islice

from tasks_moderation.rulebook import Rulebook
from workers.projects.models import Project, Question

NEWEST_QUESTIONS = 200
MOST_HARD_PHRASES = 20
_QUESTION_LENGTH, _INSTRUCTIONS_LENGTH, _CONTEXT = 500, 20_000, 100
_SEARCHED_TOGETHER = 500


def of(project: Project, rulebook: Rulebook) -> list[str]:
    """The instructions, the start of the newest questions, and the words around any other hard phrase."""
    texts = Question.objects.of(project).exclude(text="").order_by("-pk").values_list("text", flat=True)
    newest = [text[:_QUESTION_LENGTH] for text in texts[:NEWEST_QUESTIONS]]
    read = list(dict.fromkeys(filter(None, [project.instructions[:_INSTRUCTIONS_LENGTH], *reversed(newest)])))
    passages = dict.fromkeys(match.phrase for match in rulebook.find("\n".join(read)))
    rows, text = texts.iterator(), project.instructions
    while text := "\n".join([text, *islice(rows, _SEARCHED_TOGETHER)]).strip():
        for match in rulebook.find(text):
            if match.phrase not in passages and rulebook.is_hard(match.phrase):
                passages[match.phrase] = text[max(match.start - _CONTEXT, 0) : match.end + _CONTEXT]
        text = ""
    return read + list(filter(None, passages.values()))[:MOST_HARD_PHRASES]
