"""Postings, expert labels and votes from files."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from tasks_moderation.learning.crowd import keep_votes
from tasks_moderation.learning.postings import Labels, Posting
from workers.formats.errors import InputError
from workers.formats.postings import read_postings, read_votes
from workers.stats.answers import Answers


@dataclass(frozen=True)
class Corpus:
    postings: list[Posting]
    expert: Labels
    votes: Answers | None = None
    stray_votes: int = 0
    """Votes on postings that are not in the file. They are left out."""


def read_corpus(postings_file: Path, votes_file: Path | None = None) -> Corpus:
    """The columns `links` and `questions` are read as text, and any other unknown column as an attribute."""
    rows = read_postings(postings_file)
    expert = cast(Labels, {row.id: row.label for row in rows if row.label})
    postings = []
    for row in rows:
        links, questions = (row.features.pop(name, "").splitlines() for name in ("links", "questions"))
        fields = (row.id, row.title, row.instructions, row.requester, row.reward)
        postings.append(Posting(*fields, row.features, links, questions))
    if votes_file is None:
        return Corpus(postings, expert)
    votes = Answers.from_columns(**read_votes(votes_file).columns())
    ids = {row.id for row in rows}
    known = np.array([name in ids for name in votes.questions], dtype=bool)[votes.question]
    if not known.any():
        raise InputError(f"{votes_file} has no vote on any posting in {postings_file}.")
    return Corpus(postings, expert, keep_votes(votes, known), int((~known).sum()))
