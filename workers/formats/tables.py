"""A file as a table of text, whatever it was saved as."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest
from typing import Self

import polars as pl

from workers.formats import columns
from workers.formats.errors import ROWS_KEPT, InputError, RowErrors, quoted
from workers.formats.sources import check_shape
from workers.formats.writing import FORMULA

ROW = "\0row"
"""The column of row numbers. No file's header can spell it."""
_BATCH_CELLS = 100_000
_FORMAT = 1
_INVISIBLE = {"\r\n": "\n", "\r": "\n", "\0": "", "\ufeff": "", "\xa0": " "}


@dataclass(frozen=True)
class Table:
    """Every cell is trimmed text, and an empty cell is `""`. Rows with nothing in them are left out."""

    name: str
    frame: pl.DataFrame
    decimal_comma: bool = False
    """Whether the file's separator implies that `1,234` is a little over one."""
    skipped: dict[str, int] = field(default_factory=dict)
    """Rows that were not data, by reason."""
    dropped: Sequence[str] = ()
    """Columns that were removed as personal data."""

    @property
    def header(self) -> list[str]:
        return [name for name in self.frame.columns if name != ROW]

    def find(self, *names: str) -> str | None:
        """The column with the first of these names, whatever its case, spaces and punctuation."""
        for spelled in (str, str.casefold, columns.key):
            if len(names) == 1 or spelled is columns.key:
                header = {spelled(name): name for name in reversed(self.header)}
                if found := next((header[each] for each in map(spelled, names) if each in header), None):
                    return found
        return None

    def require(self, what: str, *names: str) -> str:
        if found := self.find(*names):
            return found
        raise InputError(
            f"{self.name} has no column for {what}. Name one {names[0]!r}. "
            f"Its columns are {quoted(self.header, 20)}."
        )

    def column(self, name: str | None) -> pl.Series:
        """The cells of a column; all empty for None."""
        return self.frame[name] if name else pl.repeat("", len(self.frame), eager=True)

    def marked(self, name: str | None, words: Sequence[str]) -> pl.Series:
        """Whether each cell of a column is one of these words, in any case; all false for None."""
        if not name:
            return pl.repeat(False, len(self.frame), eager=True)
        return self.frame[name].str.to_lowercase().is_in(words)

    def refuse(self, bad: pl.Series, problem: str, values: pl.Series | None = None) -> None:
        """Raise `RowErrors` if any row is `bad`. In `problem`, `{}` stands for its entry in `values`."""
        if bad.any():
            first = bad.arg_true().head(ROWS_KEPT)
            cells = (self.column(None) if values is None else values).gather(first)
            texts = (problem.replace("{}", quoted([cell])) for cell in cells)
            raise RowErrors(self.name, zip(self.frame[ROW].gather(first), texts, strict=True), int(bad.sum()))

    def without(self, rows: pl.Series, reason: str) -> Self:
        """The table less these rows, which are counted as skipped."""
        if not (count := int(rows.sum())):
            return self
        skipped = self.skipped | {reason: self.skipped.get(reason, 0) + count}
        return replace(self, frame=self.frame.filter(~rows), skipped=skipped)

    def to_bytes(self) -> bytes:
        """A compact form to keep between a preview and the import."""
        about = [_FORMAT, self.name, self.decimal_comma, self.skipped, self.dropped]
        buffer = io.BytesIO()
        buffer.write(json.dumps(about).encode() + b"\n")
        self.frame.write_parquet(buffer, compression_level=1, statistics=False, row_group_size=50_000)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        about, _, cells = data.partition(b"\n")
        version, name, *rest = json.loads(about)
        if version != _FORMAT:
            raise InputError(f"{name} was uploaded to another version of crowdqc. Upload it again.")
        return cls(name, pl.read_parquet(cells), *rest)


def find_header(name: str, head: Sequence[Sequence[str]]) -> tuple[int, Sequence[str]]:
    """The header among a file's first rows, and how many rows are above it."""
    if not any(cell.strip() for row in head for cell in row):
        raise InputError(f"{name} is empty.")
    start = columns.header_index(head)
    return start, head[start]


def from_rows(name: str, rows: Iterator[Sequence[str]]) -> Table:
    """A table from all the rows of a sheet or a delimited file, blank ones included."""
    head = list(islice(rows, columns.HEAD_ROWS))
    start, header = find_header(name, head)
    rows = chain(head[start + 1 :], rows)
    parts = [pl.DataFrame(schema={str(index): pl.String for index in range(len(header))})]
    count = 0
    while batch := list(islice(rows, max(500, _BATCH_CELLS // len(header)))):
        if max(map(len, batch)) > len(header):
            _refuse_long_rows(name, batch, len(header), first=start + 2 + count)
        count += len(batch)
        check_shape(name, count, len(header))
        # Leading with the header pads every row to its width and cuts off blank cells past it.
        cells = islice(zip_longest(header, *batch, fillvalue=""), len(header))
        parts.append(pl.DataFrame([pl.Series(str(i), each[1:], pl.String) for i, each in enumerate(cells)]))
    return from_cells(name, header, pl.concat(parts), first_row=start + 2)


def from_cells(name: str, header: Sequence[str], cells: pl.DataFrame, first_row: int) -> Table:
    """Name and clean the cells below a header, and leave out the rows that are not data."""
    check_shape(name, *cells.shape)
    given = _cleaned(pl.Series(header, dtype=pl.String)).to_list()
    cleaned = [_cleaned(column) for column in cells]
    names = list(_unique(name, given))
    kept = [
        column.alias(unique)
        for column, unique, spelled in zip(cleaned, names, given, strict=True)
        if spelled or (column != "").any()
    ]
    if not kept:
        raise InputError(f"{name} is empty.")
    frame = pl.DataFrame(kept).with_row_index(ROW, first_row)
    filled = frame.select(pl.any_horizontal(pl.exclude(ROW) != "")).to_series()
    table = Table(name, frame if filled.all() else frame.filter(filled))
    if table.frame.is_empty():
        raise InputError(f"{name} has a header and no rows.")
    return _without_total(_without_repeated_headers(table))


def _cleaned(cells: pl.Series) -> pl.Series:
    cells = cells.fill_null("") if cells.has_nulls() else cells
    # Most columns need nothing, and one search is cheaper than the copies that cleaning makes.
    if not cells.str.contains(r"[^ -~]|^[ ']| $").any():
        return cells
    cells = cells.str.replace_many(_INVISIBLE, leftmost=True)
    return cells.str.strip_chars().str.replace(f"^'({FORMULA})", "$1").str.strip_chars().str.normalize("NFC")


def _unique(name: str, header: Iterable[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for position, spelled in enumerate(header, 1):
        column = spelled or f"column {position}"
        # Polars would take this name for a pattern.
        column = f"{column} " if column == "*" or (column[0], column[-1]) == ("^", "$") else column
        while seen[column]:
            if columns.known_names([column]):
                raise InputError(f"{name} has two columns named {column!r}. Rename or remove one.")
            seen[column] += 1
            column = f"{column} ({seen[column]})"
        seen[column] += 1
        yield column


def _refuse_long_rows(name: str, batch: Sequence[Sequence[str]], width: int, first: int) -> None:
    problems = [
        (
            number,
            f"{len(row)} cells under a header of {width}. Put quotes around text that holds the separator.",
        )
        for number, row in enumerate(batch, first)
        if "".join(row[width:]).strip()
    ]
    if problems:
        raise RowErrors(name, problems, len(problems))


def _without_repeated_headers(table: Table) -> Table:
    same = [table.frame[name] == name for name in table.header[:8]]
    repeated = pl.select(pl.all_horizontal(same)).to_series()
    return table.without(repeated, "a repeat of the header") if len(same) > 1 else table


def _without_total(table: Table) -> Table:
    number, *cells = table.frame.row(-1)
    word, *sums = filter(None, cells)
    if (
        columns.key(word) in ("total", "totals", "grandtotal")
        # A full row of a long table is an answer to a question of that name.
        and (not all(cells) or columns.known_names(table.header) < 2)
        and not any(character.isalpha() for character in "".join(sums))
        and (table.frame[table.header[cells.index(word)]] == word).sum() == 1
    ):
        return table.without(table.frame[ROW] == number, "a total")
    return table
