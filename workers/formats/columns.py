"""The names that people give to columns, best first, and which row of a file holds them."""

import re
import unicodedata
from collections.abc import Sequence

QUESTION = (
    *("question_id", "task_id", "question", "task", "item_id", "item", "posting_id", "posting", "qid"),
    *("unit_id", "hit_id", "example_id", "instance_id", "sample_id", "doc_id", "image_id"),
)
WORKER = (
    *("worker_id", "worker", "performer", "annotator_id", "annotator", "rater_id", "rater", "coder"),
    *("labeler", "labeller", "participant_id", "participant", "prolific_pid", "contributor_id"),
    *("contributor", "respondent_id", "respondent", "person", "student", "judge", "user_id", "user"),
)
LABEL = (
    "label",
    "answer",
    "response",
    "choice",
    "annotation",
    "vote",
    "rating",
    "judgment",
    "labels",
    "answers",
)
GOLD = (
    *("gold", "gold_label", "gold_answer", "true_label", "truth", "ground_truth"),
    *("correct_answer", "answer_key"),
)
SECONDS = ("seconds", "work_time_in_seconds", "lead_time", "duration_seconds", "time_spent", "duration")
TIME = ("submitted_at", "submit_time", "submitted", "answered_at", "timestamp", "created_at", "date")
TEXT = ("text", "question_text", "prompt", "sentence", "content")
STATUS = ("status", "assignment_status")
BANNED = ("banned", "blocked", "tainted")

HEAD_ROWS = 50
"""How far down a header is looked for."""


def key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


_KNOWN = frozenset(
    map(
        key,
        (
            *(*QUESTION, *WORKER, *LABEL, *GOLD, *SECONDS, *TIME, *TEXT),
            *("id", "title", "instructions", "options", "assignment:worker_id", "assignment:assignment_id"),
        ),
    )
)


def known_names(row: Sequence[str]) -> int:
    return len(_KNOWN.intersection(key(cell) for cell in row if len(cell) < 40))


def header_index(head: Sequence[Sequence[str]]) -> int:
    """Which of a file's first rows is the header, below any title, export details or group names."""
    filled = [sum(1 for cell in row if cell.strip()) for row in head]
    widest = max(filled)
    # One cell may be blank, as pandas and R leave the name of the index.
    full = [index for index, count in enumerate(filled) if count >= min(widest, max(2, widest - 1))]
    known = [known_names(row) for row in head]
    if max(known) >= 2:
        return known.index(max(known))
    return next((index for index in full[:5] if known[index] and filled[index] == widest), full[0])
