"""Marking a posting's red flags, and the words that raised its risk, in its text."""

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from tasks_moderation.learning.phrases import Phrases
from tasks_moderation.models import Posting, Rule
from tasks_moderation.rulebook import Rulebook


class Highlighter:
    def __init__(self, rulebook: Rulebook, posting: Posting) -> None:
        self._rulebook = rulebook
        self._words = Phrases(text for kind, text, _ in posting.drivers if kind == "word")
        self.suspected: set[Rule] = set()
        """The rules whose phrases have been found so far."""

    def html(self, text: str) -> SafeString:
        """`text`, escaped. Where marks overlap, a hard phrase wins over a red flag, and that over a word."""
        marks = []
        for match in self._rulebook.find(text):
            rules = self._rulebook.rules_with(match.phrase)
            self.suspected.update(rules)
            kind = "hard" if self._rulebook.is_hard(match.phrase) else "flag"
            marks.append((match.start, match.end, kind, ", ".join(rule.name for rule in rules)))
        marks.sort(key=lambda mark: (mark[2] != "hard", mark[0] - mark[1]))
        marks += [(match.start, match.end, "word", "Raised the risk") for match in self._words.find(text)]

        taken, kept = bytearray(len(text)), []
        for start, end, kind, title in marks:
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                kept.append((start, end, kind, title))
        parts, at = [], 0
        for start, end, kind, title in sorted(kept):
            mark = format_html('<mark class="qc-mark-{}" title="{}">{}</mark>', kind, title, text[start:end])
            parts += [escape(text[at:start]), mark]
            at = end
        return mark_safe("".join([*parts, escape(text[at:])]))
