"""From a file to a table: delimited text, a workbook or JSON, told apart by content."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import polars as pl

from workers.formats import columns, records, tables
from workers.formats.errors import InputError, RowErrors
from workers.formats.sources import MAX_BYTES, File, Upload, check_shape, is_zip, load
from workers.formats.tables import Table

Source = File | Table

_SEPARATORS = ",\t;|"
_ENCODINGS = ("utf-16", "utf-32", "cp1252", "cp932", "gb18030")
_HEAD_BYTES = 1 << 18
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}


def read_table(source: Source, sheet: str = "") -> Table:
    """Read any accepted file. Of a workbook's sheets, one whose name holds `sheet` is preferred."""
    if isinstance(source, Table):
        return source
    file = load(source)
    if is_zip(file.data):
        from workers.formats.workbooks import read_workbook

        return read_workbook(file, sheet)
    data = _utf8(file)
    if re.match(rb'\s*(\{\s*["}]|\[\s*([{\[\]]))', data):
        return records.read_json(file.name, data)
    if re.match(rb"\s*(//|/\*|```|<[!?a-z])", data):
        raise InputError(f"{file.name} starts with a comment, a code fence or markup. Give the table alone.")
    separator = max(_SEPARATORS, key=lambda each: _fit(data[:_HEAD_BYTES], each))
    rows = _rows(file.name, data, separator)
    table = _unquoted(file.name, data, separator) or tables.from_rows(file.name, rows)
    return replace(table, decimal_comma=separator == ";")


def _utf8(file: Upload) -> bytes:
    for signature, kind in _OTHER_FORMATS.items():
        if file.data.startswith(signature):
            raise InputError(f"{file.name} is {kind}. Save the table as CSV, xlsx or JSON.")
    # Tables of ids hold too little prose for a detector, which takes some valid UTF-8 for something else.
    with suppress(UnicodeDecodeError):
        if file.data.isascii() or file.data.decode():
            return file.data.removeprefix(codecs.BOM_UTF8)
    import chardet

    encoding = chardet.detect(file.data, max_bytes=len(file.data), include_encodings=_ENCODINGS)["encoding"]
    try:
        return file.data.decode(encoding or "utf-8").encode()
    except UnicodeError as error:
        raise InputError(
            f"{file.name} is not text in a known encoding. Save it as UTF-8 CSV or xlsx."
        ) from error


def _unquoted(name: str, data: bytes, separator: str) -> Table | None:
    """Polars splits lines several times faster, but is too strict about quotes and cannot name a bad row."""
    if b'"' in data or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        return None
    start, header = tables.find_header(name, list(islice(_rows(name, data, separator), columns.HEAD_ROWS)))
    check_shape(name, data.count(b"\n"), len(header))
    try:
        cells = pl.read_csv(data, has_header=False, separator=separator, skip_lines=start, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    return tables.from_cells(name, header, cells[1:], start + 2) if cells.width == len(header) else None


def _rows(name: str, data: bytes, separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_BYTES)
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="ignore", newline="")
    count = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            count += 1
            yield row
    except csv.Error as error:
        problem = (
            f'a quotation mark is not closed at the end of its cell ({error}). Write one inside a cell as "".'
        )
        raise RowErrors(name, [(count + 1, problem)], 1) from error


def _fit(start: bytes, separator: str) -> tuple[int, int, int]:
    """How well a separator splits the start of a file: known column names, then even rows, then width."""
    head: list[list[str]] = []
    with suppress(RowErrors):
        head.extend(islice(_rows("", start, separator), columns.HEAD_ROWS))
    header = head[columns.header_index(head)] if head else []
    if len(header) < 2:
        return 0, 0, 0
    return columns.known_names(header), sum(len(row) == len(header) for row in head), len(header)
