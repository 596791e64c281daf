"""Finding a desk's red flags and hard phrases in a text."""

from collections.abc import Iterable
from functools import lru_cache

from tasks_moderation.learning.phrases import Match, Phrases
from tasks_moderation.models import Rule


@lru_cache(maxsize=64)
def _prepared(*lists: str) -> Phrases:
    return Phrases(line for lines in lists for line in lines.splitlines())


class Rulebook:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = list(rules)
        # A phrase listed both ways is found under its last spelling, and so counts as hard.
        self._phrases = _prepared(
            *(rule.red_flags for rule in self.rules), *(rule.hard_phrases for rule in self.rules)
        )

    def find(self, text: str) -> list[Match]:
        return self._phrases.find(text)

    def is_hard(self, phrase: str) -> bool:
        return any(phrase in rule.hard_phrases.splitlines() for rule in self.rules)

    def rules_with(self, phrase: str) -> list[Rule]:
        return [
            rule for rule in self.rules if phrase in f"{rule.red_flags}\n{rule.hard_phrases}".splitlines()
        ]
