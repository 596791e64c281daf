"""Reading postings and the crowd's votes on them."""

from dataclasses import dataclass, field, replace

from workers.formats.answers import AnswerFile, read_answers
from workers.formats.errors import RowErrors
from workers.formats.layout import Layout
from workers.formats.quantities import numbers
from workers.formats.reading import Source, read_table
from workers.formats.sources import MAX_NAME
from workers.formats.tables import ROW

LABELS = ("proper", "improper")


@dataclass(frozen=True)
class PostingRow:
    id: str
    title: str = ""
    instructions: str = ""
    label: str = ""
    """`proper`, `improper`, or empty where nobody has judged."""
    requester: str = ""
    reward: float | None = None
    features: dict[str, str] = field(default_factory=dict)
    """The other columns, by their names in lower case."""


def read_postings(source: Source) -> list[PostingRow]:
    """One entry per id, in the file's order. A row may be repeated, but an id may not be reused."""
    table = read_table(source, "posting")
    names = {
        "id": table.require("the posting's id", "id", "posting_id", "posting"),
        "title": table.find("title"),
        "instructions": table.require(
            "the instructions", "instructions", "instruction", "description", "text"
        ),
        "label": table.find("label"),
        "requester": table.find("requester", "requester_id"),
    }
    reward = table.find("reward")
    cells = {role: table.column(name) for role, name in names.items()}
    ids, labels = cells["id"], cells["label"]
    cells["label"] = labels.str.to_lowercase()
    table.refuse(ids == "", "the posting has no id.")
    table.refuse(ids.str.len_chars() > MAX_NAME, f"the id {{}} is over {MAX_NAME} characters.", ids)
    table.refuse(
        ~cells["label"].is_in([*LABELS, ""]), "the label is {}, not proper, improper or empty.", labels
    )
    others = [name for name in table.header if name not in {*names.values(), reward}]
    features = ["_".join(name.lower().split()) for name in others]
    found: dict[str, PostingRow] = {}
    problems = []
    rest = table.frame.select(ROW, *others).rows()
    for (number, *extra), *values in zip(rest, *cells.values(), numbers(table, reward), strict=True):
        row = PostingRow(*values, features=dict(zip(features, extra, strict=True)))  # type: ignore[misc]
        if found.setdefault(row.id, row) != row:
            problems.append((number, f"the id {row.id!r} was already used for another posting."))
    if problems:
        raise RowErrors(table.name, problems, len(problems))
    return list(found.values())


def read_votes(source: Source, layout: Layout | None = None) -> AnswerFile:
    """Answers whose questions are postings and whose options are `proper` and `improper`."""
    layout = replace(layout or Layout(), options=LABELS)
    return read_answers(read_table(source, "vote"), layout=layout)
