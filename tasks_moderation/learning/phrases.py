"""Finding operators' phrases in a text, however they are disguised."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tasks_moderation.learning.normalising import code_points, normalise, original_spans
from tasks_moderation.learning.tokens import IDEOGRAPH, LETTER, MARK, kinds_of

# Shapes that pass for one another within plain ASCII. Merging them would blur too many words for the
# classifier, but a phrase is specific enough to bear it.
_SAME_SHAPE = bytes.maketrans(b"l1|0345$@", b"iiioeassa")
_ENDINGS = ("", "s", "es", "ed", "ing")


@dataclass(frozen=True, order=True)
class Match:
    start: int
    end: int
    """`text[start:end]` is the phrase as the original text spells it."""
    phrase: str


def skeleton(normalised: str) -> tuple[str, NDArray[np.intp]]:
    """The letters alone, and where each stands. Spaces and punctuation inside a word then hide nothing."""
    codes = code_points(normalised.encode().translate(_SAME_SHAPE).decode())
    places = np.flatnonzero(kinds_of(codes) >= LETTER)
    return codes.take(places).tobytes().decode("utf-32-le"), places


def _occurrences(letters: str, sought: str) -> Iterator[int]:
    at = letters.find(sought)
    while at >= 0:
        yield at
        at = letters.find(sought, at + 1)


class Phrases:
    """Matches whole words, with English endings; in scripts without spaces, anywhere. Worth reusing."""

    def __init__(self, phrases: Iterable[str]) -> None:
        skeletons = {phrase: skeleton(normalise(phrase))[0] for phrase in phrases}
        self._phrases = {letters: phrase for phrase, letters in skeletons.items() if letters}

    def find(self, text: str) -> list[Match]:
        """Every occurrence, in order of position."""
        normalised = normalise(text)
        letters, places = skeleton(normalised)
        present = [sought for sought in self._phrases if sought in letters]
        if not present:
            return []
        kinds = kinds_of(code_points(normalised + " "))
        before = np.roll(kinds, 1)
        inside_word = (kinds == MARK) | ((kinds == LETTER) & (before == LETTER))
        spans, found = [], []
        for sought in present:
            for at in _occurrences(letters, sought):
                if inside_word[places[at]]:
                    continue
                stop = at + len(sought)
                for ending in _ENDINGS if kinds[places[stop - 1]] != IDEOGRAPH else ("",):
                    if letters.startswith(ending, stop):
                        end = places[stop + len(ending) - 1] + 1
                        if not inside_word[end]:
                            spans.append((places[at], end))
                            found.append(self._phrases[sought])
                            break
        if not found:
            return []
        original = original_spans(text, np.array(spans)).tolist()
        return sorted(Match(start, end, phrase) for (start, end), phrase in zip(original, found, strict=True))
