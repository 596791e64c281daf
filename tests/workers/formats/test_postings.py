import pytest

from workers.formats.errors import InputError
from workers.formats.postings import PostingRow, read_postings, read_votes
from workers.formats.sources import Upload


def upload(content):
    return Upload("file.csv", content.encode())


def test_other_columns_are_features():
    content = "ID,Title,Instructions,Label,Requester,Reward,Batch Size\n007,,Tag it,Proper,r,$0.10,5\n"
    assert read_postings(upload(content)) == [
        PostingRow("007", "", "Tag it", "proper", "r", 0.1, {"batch_size": "5"})
    ]


def test_labels_are_optional_and_a_repeated_row_counts_once():
    assert read_postings(upload("id,instructions\n1,Tag it\n1,Tag it\n")) == [PostingRow("1", "", "Tag it")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,instructions,label\n1,a,spam\n", "row 2: the label is 'spam'"),
        ("id,instructions\n1,a\n1,b\n", "row 3: the id '1' was already used"),
        ("id,instructions\n,a\n", "row 2: the posting has no id"),
        ("id,title\n1,a\n", "no column for the instructions"),
    ],
)
def test_a_bad_posting_is_named(content, message):
    with pytest.raises(InputError, match=message):
        read_postings(upload(content))


def test_votes_may_be_long_or_wide_in_any_case():
    long = read_votes(upload("posting,worker,label\n1,a,Proper\n1,b,improper\n"))
    assert (
        read_votes(upload("posting,a,b\n1,proper,IMPROPER\n")).frame.drop("row").rows()
        == long.frame.drop("row").rows()
    )
    assert long.columns()["label"][:] == ["proper", "improper"]


def test_a_vote_must_be_proper_or_improper():
    with pytest.raises(
        InputError, match="row 3: the answer 'spam' is not among the options 'proper', 'improper'"
    ):
        read_votes(upload("posting,worker,label\n1,a,proper\n1,b,spam\n"))
