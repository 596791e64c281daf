"""Dataclasses to bytes and back, as a zip of JSON and arrays. Loading runs no code from the file."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from workers.formats.errors import InputError

FORMAT = 1
"""Raise it with any change to the stored classes, or to how text becomes features."""

MOST_BYTES = 1 << 30
OPENING = b"crowdqc model\n"
"""Tells a model from other zip files. Readers of zip skip it."""

Stored = TypeVar("Stored")


def dump(value: object) -> bytes:
    """Equal values give equal bytes."""
    buffer = io.BytesIO()
    buffer.write(OPENING)
    with zipfile.ZipFile(buffer, "w") as archive:

        def plain(part: Any) -> object:
            if not isinstance(part, np.ndarray):
                return {field.name: getattr(part, field.name) for field in fields(part)}
            name = f"{len(archive.filelist)}.npy"
            with archive.open(zipfile.ZipInfo(name), "w") as file:
                np.save(file, part, allow_pickle=False)
            return name

        text = json.dumps({"format": FORMAT, "model": value}, default=plain)
        archive.writestr(zipfile.ZipInfo("model.json"), text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def load(kind: type[Stored], data: bytes) -> Stored:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.filelist) > MOST_BYTES:
                raise InputError(f"The model unpacks to over {MOST_BYTES >> 20} MB.")
            stored = json.loads(archive.read("model.json"))
            if stored["format"] != FORMAT:
                raise InputError(
                    f"The model has format {stored['format']}, and this version reads format {FORMAT}. "
                    "Train it again."
                )
            return _rebuilt(kind, stored["model"], archive)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError("This is not a crowdqc model, or it is damaged.") from error


def _rebuilt(kind: Any, value: Any, archive: zipfile.ZipFile) -> Any:
    if get_origin(kind) is UnionType and value is not None:
        kind = get_args(kind)[0]
    if isinstance(kind, type) and is_dataclass(kind):
        kinds = get_type_hints(kind)
        return kind(**{name: _rebuilt(kinds[name], value[name], archive) for name in value})
    if get_origin(kind) is np.ndarray:
        return np.load(io.BytesIO(archive.read(value)), allow_pickle=False)
    if get_origin(kind) is Sequence and is_dataclass(item := get_args(kind)[0]):
        return [_rebuilt(item, each, archive) for each in value]
    return value
