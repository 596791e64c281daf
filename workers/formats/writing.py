"""Writing files that a spreadsheet opens safely and that read back to the same values."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from os import PathLike
from pathlib import Path
from secrets import token_hex

import numpy as np

from workers.formats.errors import InputError

FORMULA = r"'*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
"""How a formula starts. Leading apostrophes count, so that adding one can always be reversed."""

_NUMBER = r"[+-][0-9]+(\.[0-9]+)?"
_formula, _number = re.compile(FORMULA).match, re.compile(_NUMBER).fullmatch
_CHUNK_CHARACTERS = 64 * 1024


def csv_chunks(
    header: Sequence[str], rows: Iterable[Iterable[object]], *, bom: bool = True
) -> Iterator[bytes]:
    """A UTF-8 CSV in pieces, holding few rows at a time. Excel needs the byte-order mark to see UTF-8."""
    buffer = io.StringIO()
    buffer.write("\ufeff" if bom else "")
    writer = csv.writer(buffer)
    writer.writerow(map(_cell, header))
    for row in rows:
        writer.writerow(map(_cell, row))
        if buffer.tell() > _CHUNK_CHARACTERS:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def csv_of_columns(columns: Mapping[str, Sequence[str] | np.ndarray]) -> Iterator[bytes]:
    """As `csv_chunks` without the byte-order mark, and many times faster, for columns of text or arrays."""
    import polars as pl

    def cells(name: str, values: Sequence[str] | np.ndarray) -> pl.Series:
        if isinstance(values, np.ndarray):
            return pl.Series(name, values, nan_to_null=True)
        text = pl.Series(name, values, dtype=pl.String)
        formula = text.str.contains(f"^{FORMULA}")
        if formula.any():
            text = ("'" + text).zip_with(formula & ~text.str.contains(f"^{_NUMBER}$"), text).alias(name)
        return text.set(text == "", None)

    yield from csv_chunks(list(columns), [], bom=False)
    for rows in pl.DataFrame([cells(*each) for each in columns.items()]).iter_slices(100_000):
        buffer = io.BytesIO()
        rows.write_csv(buffer, include_header=False, line_terminator="\r\n")
        yield buffer.getvalue()


def write_csv(path: str | PathLike[str], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Replace `path` with a CSV, whole or not at all. It has no byte-order mark, for programs to read."""
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(csv_chunks(header, rows, bom=False))


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            yield Path(path)  # Such as /dev/stdout, which must be written to and never replaced.
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{token_hex(6)}{target.suffix}")
        try:
            yield draft
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _formula(value) and not _number(value) else value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | int | np.number):
        return value if value == value else None
    if isinstance(value, datetime):
        return value.isoformat()
    return None if value is None else _cell(str(value))
