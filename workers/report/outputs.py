"""Writing results to disk: all files or none, and over nothing but earlier results."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from workers.formats.errors import InputError
from workers.formats.writing import csv_chunks, csv_of_columns, replacing
from workers.report.bans import ReviewedBan
from workers.report.tables import LABEL_COLUMNS, QUESTION_COLUMNS, WORKER_COLUMNS, table_columns
from workers.stats.results import LabelTable, Screening

_csv = partial(csv_chunks, bom=False)

_OPENINGS = {
    "workers.csv": b"".join(_csv(WORKER_COLUMNS, [])),
    "questions.csv": b"".join(_csv(QUESTION_COLUMNS, [])),
    "labels.csv": b"".join(_csv(LABEL_COLUMNS, [])),
    "banned.csv": b"".join(_csv(ReviewedBan._fields, [])),
    "report.html": b'<!doctype html>\n<html lang="en" data-generator="crowdqc screen">',
}
"""How each kind of result begins, which tells an earlier one from somebody's own file."""


def is_stream(path: Path) -> bool:
    """Such as /dev/stdout."""
    return path.is_char_device() or path.is_fifo()


def check_labels_file(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse a place where `write_labels` would fail or destroy something."""
    if not is_stream(path):
        _check(path, "labels.csv", inputs)


def check_folder(folder: Path, inputs: Sequence[Path], *, bans: bool) -> None:
    """Refuse a place where `write_screening` would fail or destroy something."""
    for name in _OPENINGS:
        if bans or name != "banned.csv":
            _check(folder / name, name, inputs)


def write_labels(path: Path, labels: LabelTable) -> None:
    _write({path: csv_of_columns(table_columns(labels, LABEL_COLUMNS))})


def write_screening(folder: Path, screening: Screening, page: str, bans: Sequence[ReviewedBan]) -> list[str]:
    """Returns the names of the files written."""
    contents: dict[str, Iterable[bytes]] = {
        "report.html": [page.encode()],
        "workers.csv": csv_of_columns(table_columns(screening.workers, WORKER_COLUMNS)),
        "questions.csv": csv_of_columns(table_columns(screening.questions, QUESTION_COLUMNS)),
        "labels.csv": csv_of_columns(table_columns(screening.labels, LABEL_COLUMNS)),
    }
    if bans:
        contents["banned.csv"] = _csv(ReviewedBan._fields, bans)
    _write({folder / name: chunks for name, chunks in contents.items()})
    # An earlier run's list would be taken for this one's.
    if not bans and _is_result(folder / "banned.csv", "banned.csv"):
        (folder / "banned.csv").unlink()
    return list(contents)


def _check(path: Path, kind: str, inputs: Sequence[Path]) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, so the result cannot be written there. Choose another --out.")
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is an input, and the result would replace it. Choose another --out.")
        if not (_is_result(path, kind) or (path.is_file() and path.stat().st_size == 0)):
            raise InputError(f"{path} exists and is not an earlier result. Move it, or choose another --out.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a folder that you may write to.")


def _is_result(path: Path, kind: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_OPENINGS[kind])) == _OPENINGS[kind]


def _write(contents: Mapping[Path, Iterable[bytes]]) -> None:
    """No file takes its place until every one is complete."""
    with ExitStack() as replacements:
        for path, chunks in contents.items():
            with replacements.enter_context(replacing(path)).open("wb") as file:
                file.writelines(chunks)
