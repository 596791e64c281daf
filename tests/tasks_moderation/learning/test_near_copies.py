import pytest

from tasks_moderation.learning.near_copies import (
    NEAR,
    copy_groups,
    fingerprint,
    joined_by_requester,
    similarity,
)
from tasks_moderation.learning.postings import Posting
from tasks_moderation.learning.selection import most_informative

ENGLISH = (
    "Open an account at our partner's site, then send us the user name and a screenshot of the welcome page."
)
JAPANESE = (
    "指定のサイトに会員登録をして、登録完了の画面とユーザー名を送ってください。報酬は確認後にお支払いします。"
)
OTHER = "Look at each photograph and say whether it shows a bird, a cat or neither of them."


def postings(*texts):
    return [Posting(str(number), instructions=text) for number, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("text", "copy"),
    [
        (ENGLISH, ENGLISH.replace("welcome", "first") + " Thanks!"),
        (ENGLISH, "\u200b".join(ENGLISH.upper().replace("O", "О"))),
        (JAPANESE, JAPANESE.replace("指定", "こちら")),
    ],
)
def test_a_near_copy_shares_a_key_and_an_unrelated_posting_is_far(text, copy):
    first, second, other = map(fingerprint, postings(text, copy, OTHER))
    assert set(first.bands) & set(second.bands)
    assert (
        similarity(first.signature, second.signature) >= NEAR > similarity(first.signature, other.signature)
    )
    assert all(0 <= key < 2**63 for key in first.bands)


def test_blank_postings_are_copies_of_nothing():
    blank = fingerprint(Posting("a", "…"))
    assert (blank.bands, similarity(blank.signature, blank.signature)) == ((), 0)
    assert copy_groups(postings("", "")).tolist() == [0, 1]


def test_groups_chain_through_copies_and_requesters_but_not_through_unknown_requesters():
    texts, requesters = [ENGLISH, ENGLISH + "!", OTHER, JAPANESE, "Tag it"], ["a", "b", "b", "", ""]
    given = [Posting(text, text, requester=name) for text, name in zip(texts, requesters, strict=True)]
    assert joined_by_requester(given, copy_groups(given)).tolist() == [0, 0, 0, 1, 2]


def test_the_crowd_gets_doubtful_postings_first_and_copies_last():
    chosen = most_informative(postings(OTHER, ENGLISH, ENGLISH, JAPANESE), [0.01, 0.5, 0.49, 0.7], 3)
    assert [each.id for each in chosen] == ["1", "3", "0"]
