"""One spelling for every way of writing a word, so that disguises hide nothing."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30ff\u3400-\u9fff\U00020000-\U000323af"
)
"""The scripts written without spaces, as the inside of a character class."""

# Letters and symbols that draw nothing, though Unicode does not class them as formatting.
_BLANK = "\u115f\u1160\u2800\u3164\uffa0"
# Accents, marks used as decoration, and variation selectors. Other marks are part of their script's letters.
_DECORATION = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u17b4\u17b5\u180b-\u180f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff"
    "\ufe00-\ufe0f\ufe20-\ufe2f\U000e0100-\U000e01ef]"
)
_STYLED_LATIN = re.compile(
    r"(?:LATIN (?:SMALL |CAPITAL )?LETTER (?:SMALL CAPITAL |DOTLESS )?|REGIONAL INDICATOR SYMBOL LETTER )"
    r"([A-Z])(?: WITH .*)?$"
)
_KANJI_LIKE_KANA = dict(zip("力口工二一卜夕八才千", "カロエニートタハオチ", strict=True))
_HIRAGANA = range(0x3041, 0x3097)
_HIRAGANA_TO_KATAKANA = 0x60
_STAND_INS = {"0": "o", "1": "i", "3": "e", "4": "a", "5": "s", "$": "s", "@": "a"}
# Only between letters, and never the @ of an e-mail address.
_STAND_IN = re.compile(r"[01345$@](?:(?<=[a-z].)|(?<=[a-z][01345$].))(?=[01345$]?[a-z])(?!(?<=@)[\w-]+\.\w)")


def _latin_twin(letter: str) -> str | None:
    from confusable_homoglyphs.confusables import confusables_data  # 40 ms that plain text never needs

    if styled := _STYLED_LATIN.search(unicodedata.name(letter, "")):
        return styled[1].lower()
    for form in (letter, letter.lower(), letter.upper()):
        for twin in confusables_data.get(form, ()):
            if len(twin["c"]) == 1 and twin["c"].isascii() and twin["c"].isalpha():
                # Unicode's table files every upright stroke under l, but a capital one reads as I.
                return "i" if twin["c"] == "l" and form.isupper() else twin["c"].lower()
    return None


def _fold_part(character: str) -> str:
    category = unicodedata.category(character)
    if character.isspace():
        return "\n" if character == "\n" else " "
    if category in ("Cf", "Cc", "Cs") or character in _BLANK or _DECORATION.match(character):
        return ""
    if ord(character) in _HIRAGANA:
        return chr(ord(character) + _HIRAGANA_TO_KATAKANA)
    if category in ("Lu", "Ll", "So") and not character.isascii():
        return _latin_twin(character) or character.casefold()
    return _KANJI_LIKE_KANA.get(character) or character.lower()


class _Folds(dict[int, str]):
    """What each character becomes, worked out when first met. It never depends on its neighbours."""

    def __missing__(self, code: int) -> str:
        self[code] = "".join(map(_fold_part, unicodedata.normalize("NFKD", chr(code))))
        return self[code]


_FOLDS = _Folds()
_UNUSUAL = re.compile(r"[^\n -~][^a-z]*")


def _folded(found: re.Match[str]) -> str:
    return found[0].translate(_FOLDS)


def normalise(text: str) -> str:
    """`text` without case, width, accents, invisible characters or look-alikes. For matching, not display."""
    # Looking up every character is slow unless all are ASCII, so mixed text has only the others looked up.
    folded = text.translate(_FOLDS) if text.isascii() else _UNUSUAL.sub(_folded, text).lower()
    return _STAND_IN.sub(lambda found: _STAND_INS[found[0]], folded)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


class CharacterTable:
    """A small number for every character, computed when first met and then looked up at array speed."""

    def __init__(self, compute: Callable[[str], int]) -> None:
        self._compute = compute
        self._values = np.full(0x110000, -1, dtype=np.int8)

    def __call__(self, codes: NDArray[np.uint32]) -> NDArray[np.int8]:
        values = self._values.take(codes)
        if values.min(initial=0) >= 0:
            return values
        for code in set(codes[values < 0].tolist()):
            self._values[code] = self._compute(chr(code))
        return self._values.take(codes)


_widths = CharacterTable(lambda character: len(_FOLDS[ord(character)]))


def original_spans(text: str, spans: NDArray[np.integer]) -> NDArray[np.intp]:
    """Where in `text` the (start, end) rows of `normalise(text)` came from."""
    ends = _widths(code_points(text)).cumsum(dtype=np.intp)
    return np.searchsorted(ends, spans - [0, 1], side="right") + np.array([0, 1])
