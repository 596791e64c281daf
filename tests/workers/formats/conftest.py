import pytest

from workers.formats.answers import read_answers
from workers.formats.layout import Layout
from workers.formats.sources import Upload


@pytest.fixture
def read():
    """Read answers, and perhaps gold, from text or bytes."""

    def upload(name, content):
        return Upload(name, content.encode() if isinstance(content, str) else content)

    def read(content, gold=None, **layout):
        gold = None if gold is None else upload("gold.csv", gold)
        return read_answers(upload("answers.csv", content), gold=gold, layout=Layout.from_arguments(layout))

    return read


@pytest.fixture
def triples(read):
    return lambda *args, **layout: read(*args, **layout).frame.select("question", "worker", "label").rows()
