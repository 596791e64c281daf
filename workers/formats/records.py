"""JSON and JSON Lines as a table."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import polars as pl

from workers.formats import columns, label_studio, tables
from workers.formats.cells import cell_text
from workers.formats.errors import InputError, RowErrors
from workers.formats.sources import check_shape
from workers.formats.tables import Table

_BATCH = 10_000
_AFTER_ITEM = re.compile(r"\s*(?:(?P<more>,)\s*|\]\s*\Z)")


def read_json(name: str, data: bytes) -> Table:
    """Rows are numbered by record, from 1."""
    try:
        return from_records(name, _records(name, data))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{name} is not valid JSON at {where}: {error.msg}.") from error
    except RecursionError as error:
        raise InputError(f"{name} is nested too deeply to be a table.") from error
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name} holds a value that is neither text nor a number: {error}.") from error


def from_records(name: str, records: Iterable[Any]) -> Table:
    """A table with a row per object, or per annotation where the objects are Label Studio tasks."""
    rows = _flat(name, records)
    header: dict[str, None] = {}
    parts: list[pl.DataFrame] = []
    while batch := list(islice(rows, _BATCH)):
        names = dict.fromkeys(chain.from_iterable(batch))
        header |= names
        check_shape(name, len(parts) * _BATCH + len(batch), len(header))
        cells = [pl.Series(each, [cell_text(row.get(each)) for row in batch], pl.String) for each in names]
        parts.append(pl.DataFrame(cells))
    if not header:
        raise InputError(f"{name} has no records.")
    return tables.from_cells(name, list(header), pl.concat(parts, how="diagonal"), first_row=1)


def _flat(name: str, records: Iterable[Any]) -> Iterator[Mapping[str, Any]]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise RowErrors(name, [(number, "a record must be an object with named fields.")], 1)
        if label_studio.is_task(record):
            yield from label_studio.task_rows(record, f"{name}, task {number}")
        else:
            yield record


def _records(name: str, data: bytes) -> Iterable[Any]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
    first = [line.strip() for line in islice(filter(str.strip, lines), 2)]
    if len(first) == 2 and first[0].startswith("{") and first[0].endswith("}") and first[1].startswith("{"):
        lines.seek(0)
        return _json_lines(name, lines)
    del first
    return _array(data.decode()) if re.match(rb"\s*\[\s*\{", data) else _unwrapped(json.loads(data))


def _array(text: str) -> Iterator[Any]:
    """The items of a JSON array one at a time. All at once, they take several times the file's size."""
    decode, position = json.JSONDecoder().raw_decode, text.index("{")
    while True:
        record, position = decode(text, position)
        yield record
        if not (after := _AFTER_ITEM.match(text, position)):
            raise json.JSONDecodeError("Expecting ',' or a final ']'", text, position)
        if not after["more"]:
            return
        position = after.end()


def _json_lines(name: str, lines: Iterable[str]) -> Iterator[Any]:
    for number, line in enumerate(lines, 1):
        try:
            yield json.loads(line) if line.strip() else {}
        except json.JSONDecodeError as error:
            raise RowErrors(
                name, [(number, f"not valid JSON at column {error.colno}: {error.msg}.")], 1
            ) from error


def _unwrapped(document: Any) -> Iterable[Any]:
    """The records of a document in any of the shapes that tables are saved in."""
    if isinstance(document, list):
        if document and all(isinstance(row, list) for row in document):
            header = [cell_text(cell) for cell in document[0]]
            return (dict(zip(header, row, strict=False)) for row in document[1:])
        return document
    if label_studio.is_task(document):
        return [document]
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _unwrapped([document["columns"], *document["data"]])
    wrapped = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(wrapped) == 1:
        return wrapped[0]
    objects = all(isinstance(value, dict) for value in values)
    if columns.known_names(list(document)) < 2:
        return [{"id": key, **(value if objects else {"label": value})} for key, value in document.items()]
    if objects:
        return ({name: cells.get(row) for name, cells in document.items()} for row in values[0])
    if all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            raise ValueError("its columns differ in length")
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    return [document]
