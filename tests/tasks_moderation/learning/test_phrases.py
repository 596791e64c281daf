import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks_moderation.learning.normalising import normalise
from tasks_moderation.learning.phrases import Phrases
from tasks_moderation.learning.red_flags import DEFAULT_RULES, day_one_risk

PHRASES = Phrases(["password", "sign up", "パスワード", "口座", "密码", "", "?!"])


def spelled(text):
    return [text[match.start : match.end] for match in PHRASES.find(text)]


@pytest.mark.parametrize(
    "disguise",
    [
        *(
            "PASSWORD",
            "ｐａｓｓｗｏｒｄ",
            "pass\u200bwo\u00adrd",
            "раѕѕwоrd",
            "РАЅЅԜОRD",
            "pássword",
            "passwords",
        ),
        *("𝐩𝐚𝐬𝐬𝐰𝐨𝐫𝐝", "ᴘᴀꜱꜱᴡᴏʀᴅ", "p a s s w o r d", "p.a.s.s.w.o.r.d", "p@$$w0rd", "Sign-Up"),
    ],
)
def test_a_disguise_hides_nothing_and_the_span_is_in_the_original(disguise):
    assert spelled(f"ﬁrst\u200b, your {disguise} please") == [disguise]


@pytest.mark.parametrize(
    "word", ["パスワード", "ﾊﾟｽﾜｰﾄﾞ", "ぱすわーど", "パスワ一ド", "ロ座", "密\u200d码", "密 码"]
)
def test_scripts_without_spaces_match_inside_a_sentence(word):
    assert spelled(f"あなたの{word}を请") == [word]


@pytest.mark.parametrize("text", ["design update", "passwordless", "パスワート", "", "?!"])
def test_part_of_another_word_is_no_match(text):
    assert spelled(text) == []


def test_an_email_address_and_a_price_keep_their_symbols():
    assert normalise("Ann@mail.com pays $50") == "ann@mail.com pays $50"


@given(st.text(), st.text())
def test_the_span_is_exact_whatever_surrounds_it(before, after):
    text = f"{before} zz ｐａｓｓword zz {after}"
    assert (len(before) + 4, len(before) + 12) in [(each.start, each.end) for each in PHRASES.find(text)]


def test_day_one_ranks_by_different_phrases_and_not_by_repeats():
    flags = Phrases(phrase for rule in DEFAULT_RULES for phrase in rule.red_flags)
    texts = ["Tag the birds", "WhatsApp", "WhatsApp WhatsApp", "WhatsApp me your home address"]
    none, one, repeated, two = (day_one_risk(flags.find(text)) for text in texts)
    assert 0 == none < one == repeated < two < 1
