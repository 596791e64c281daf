"""Word-definition questions for the demo. They were written by a model, as were their rough difficulties."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class WordQuestion:
    word: str
    options: tuple[str, ...]
    """Four definitions, in the order to show them."""
    right: str
    difficulty: int
    """From 1 for everyday words to 5 for obscure ones."""
    group: str
    """The part of speech."""

    @property
    def text(self) -> str:
        return f"What does the {self.group} “{self.word}” mean?"


def word_questions(rng: np.random.Generator) -> list[WordQuestion]:
    """All the questions in a random order, with the right definition equally often in each place."""
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    questions = []
    for index, place in zip(rng.permutation(len(rows)), rng.permutation(len(rows)) % 4, strict=True):
        row = rows[index]
        options = [row[f"wrong_{number + 1}"] for number in rng.permutation(3)]
        options.insert(place, row["right"])
        questions.append(
            WordQuestion(row["word"], tuple(options), row["right"], int(row["difficulty"]), row["group"])
        )
    return questions
