"""Where a file's bytes come from, and how many of them are accepted."""

import gzip
import io
import zipfile
import zlib
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from workers.formats.errors import InputError

MAX_BYTES = 512 * 2**20
"""For a file as it arrives, and again for what it unpacks to."""
MAX_CELLS = 100_000_000
MAX_COLUMNS = 20_000
MAX_NAME = 255
"""Characters in an id."""
MAX_LABEL = 2_000

DAMAGED_ARCHIVE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


@dataclass(frozen=True)
class Upload:
    """A file held in memory. The name is for messages: the content decides how it is read."""

    name: str
    data: bytes = field(repr=False)


File = str | PathLike[str] | Upload


def check_size(name: str, size: int, verb: str = "is") -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} {verb} more than the limit of {MAX_BYTES // 2**20} MB. Split it into parts."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} reaches {rows:,} rows by {columns:,} columns. "
            f"The limit is {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells."
        )


def load(file: File) -> Upload:
    """The file's bytes, taken out of a gzip or a one-file zip. A workbook stays packed."""
    if not isinstance(file, Upload):
        try:
            check_size(str(file), Path(file).stat().st_size)
            with Path(file).open("rb") as stream:
                file = Upload(
                    str(file), stream.read() if Path(file).is_file() else stream.read(MAX_BYTES + 1)
                )
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    check_size(file.name, len(file.data))
    try:
        data = _unpacked(file)
    except DAMAGED_ARCHIVE as error:
        raise InputError(f"{file.name} is damaged or locked with a password: {error}.") from error
    if data is not file.data and is_zip(data):
        raise InputError(f"{file.name} holds a workbook or another archive. Unpack it first.")
    return Upload(file.name, data)


def is_zip(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def _unpacked(file: Upload) -> bytes:
    if file.data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(file.data)).read(MAX_BYTES + 1)
        check_size(file.name, len(data), "unpacks to")
        return data
    if not is_zip(file.data):
        return file.data
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        check_size(file.name, sum(member.file_size for member in archive.infolist()), "unpacks to")
        if "xl/workbook.xml" in archive.namelist():
            return file.data
        members = [
            each for each in archive.infolist() if not each.is_dir() and "__MACOSX" not in each.filename
        ]
        if len(members) != 1:
            raise InputError(
                f"{file.name} is an archive of {len(members)} files. Give one CSV, xlsx or JSON file."
            )
        with archive.open(members[0]) as member:
            return member.read(members[0].file_size)
