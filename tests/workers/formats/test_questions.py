import json

import pytest

from workers.formats.errors import RowErrors
from workers.formats.questions import QuestionRow, read_questions
from workers.formats.sources import Upload


def questions(content):
    return read_questions(Upload("questions.csv", content.encode()))


@pytest.mark.parametrize(
    "content",
    [
        "id,text,options,gold\nq,Sky?,red|blue,blue\n",
        'ID,Question,Choices,Correct answer\nq,Sky?,"red, blue",Blue\n',
        "id,text,option 1,option 2,option 3,gold\nq,Sky?,red,blue,,2\n",
        "question,text,A,B,answer\nq,Sky?,red,blue,b\n",
        "id,text,option,gold\nq,Sky?,red,\nq,,blue,blue\n",
        json.dumps([{"id": "q", "text": "Sky?", "options": ["red", "blue"], "gold": ["blue"]}]),
    ],
)
def test_options_may_be_a_list_or_columns_or_rows(content):
    assert questions(content) == [QuestionRow("q", "Sky?", ("red", "blue"), ("blue",))]


def test_every_field_is_read():
    content = (
        "id;text;options;gold;difficulty_hint;group;image;audio_url;explanation;several\n"
        "q;Hear?;b|a|c;b|a;1,5;birds;https://example.org/a.png;/a.mp3;Both sing.;yes\n"
    )
    media = ("https://example.org/a.png", "/a.mp3")
    assert questions(content) == [
        QuestionRow("q", "Hear?", ("b", "a", "c"), ("a|b",), 1.5, "birds", *media, "Both sing.", several=True)
    ]


def test_all_faulty_rows_are_named_at_once():
    with pytest.raises(RowErrors) as error:
        questions("id,text,options,gold\n1,A?,x|y,z\n2,B?,x,\n3,C?,x|y,\n3,D?,x|y,\n")
    assert error.value.problems == [
        (2, "the gold 'z' is not among the options 'x', 'y'."),
        (3, "the only option is 'x'. A question needs at least two."),
        (5, "the id '3' was already used for another text."),
    ]


def test_a_media_address_must_be_a_web_address():
    with pytest.raises(RowErrors, match="row 2: 'javascript:x' is not an address"):
        questions("id,text,image\n1,A?,javascript:x\n")
