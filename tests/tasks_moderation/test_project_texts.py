import pytest

from tasks_moderation import project_texts
from tasks_moderation.rulebook import Rulebook
from workers.formats.question_rows import QuestionRow
from workers.projects import questions


@pytest.fixture
def write(project, actor, monkeypatch):
    """Only the newest question is read as such, so the rest show by their hard phrases alone."""
    monkeypatch.setattr(project_texts, "NEWEST_QUESTIONS", 1)
    return lambda **texts: questions.store(project, [QuestionRow(*each) for each in texts.items()], actor)


@pytest.fixture
def texts(project, desk):
    return lambda: project_texts.of(project, Rulebook(desk.rules.all()))


def test_a_question_is_searched_once(write, texts, monkeypatch):
    write(a="A cat?", b="Your password?", c="A dog?")
    texts()
    write(d="A cow?", e="A hen?")
    searched, find = [], Rulebook.find
    monkeypatch.setattr(Rulebook, "find", lambda self, text: searched.append(text) or find(self, text))
    assert texts() == ["A hen?", "Your password?"]
    assert ("cow" in str(searched), "cat" in str(searched)) == (True, False)


def test_the_search_follows_edits_of_old_questions_and_of_the_rules(write, texts, desk):
    write(a="A cat?", b="A zebra?", c="A dog?")
    assert texts() == ["A dog?"]
    write(a="Your password?")
    assert texts() == ["A dog?", "Your password?"]
    write(a="A cat?")
    assert texts() == ["A dog?"]
    desk.rules.update(hard_phrases="zebra")
    assert texts() == ["A dog?", "A zebra?"]


def test_an_edit_during_a_search_is_not_missed(write, texts, monkeypatch):
    write(a="A cat?", b="A dog?")
    find = Rulebook.find

    def edit_meanwhile(self, text):
        if "cat" in text:
            write(a="Your password?")
        return find(self, text)

    monkeypatch.setattr(Rulebook, "find", edit_meanwhile)
    texts()
    assert texts() == ["A dog?", "Your password?"]
