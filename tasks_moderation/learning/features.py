"""What each recipe reads from postings, before any label is seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

from tasks_moderation.learning.facts import Facts, facts_of
from tasks_moderation.learning.postings import Posting
from tasks_moderation.learning.terms import BAG_OF_WORDS, RICH_TEXT, Batch, Channel, Counts, batches
from workers.stats.answers import Codes
from workers.stats.results import Progress

Recipe = Literal["default", "paper"]
RECIPES: tuple[Recipe, ...] = get_args(Recipe)
CHANNELS: dict[Recipe, Sequence[Channel]] = {"default": RICH_TEXT, "paper": BAG_OF_WORDS}


@dataclass(frozen=True)
class Features:
    """One entry per posting. No other posting has any part in it, so any split of them is free of leaks."""

    recipe: Recipe
    terms: list[Counts]
    facts: list[Facts]

    @classmethod
    def of_batch(cls, batch: Batch, recipe: Recipe) -> Self:
        facts = [facts_of(posting, batch.sensitive) for posting in batch.postings]
        return cls(recipe, batch.count(CHANNELS[recipe]), facts)

    @classmethod
    def of(
        cls,
        postings: Sequence[Posting],
        recipe: Recipe,
        sensitive: bool = False,
        progress: Progress | None = None,
    ) -> Self:
        features = cls(recipe, [], [])
        for part in batches(postings):
            if progress:
                progress(part.start / len(postings), "Reading the postings")
            read = cls.of_batch(Batch(postings[part], sensitive), recipe)
            features.terms.extend(read.terms)
            features.facts.extend(read.facts)
        return features

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, rows: Codes) -> "Features":
        chosen = rows.tolist()
        return Features(self.recipe, [self.terms[row] for row in chosen], [self.facts[row] for row in chosen])
