"""An xlsx workbook as a table."""

import io
import re
import zipfile
from functools import reduce
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from workers.formats import columns, tables
from workers.formats.cells import cell_text
from workers.formats.errors import InputError
from workers.formats.sources import DAMAGED_ARCHIVE, Upload, check_shape
from workers.formats.tables import Table

_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]{1,7})(\d{1,10})["'][^>/]*>""")


def read_workbook(file: Upload, wanted: str) -> Table:
    """The visible sheet with `wanted` in its name or, failing that, the one with the most known columns."""
    try:
        _check_extent(file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        named = [name for name in names if wanted and wanted in name.casefold()]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in named or names)
        sheet = max((each for each in sheets if each.height), key=_known_names, default=None)
    except (CalamineError, *DAMAGED_ARCHIVE) as error:
        raise InputError(f"{file.name} is not a readable workbook: {error}.") from error
    if sheet is None:
        raise InputError(f"{file.name} is empty.")
    name = file.name if len(names) == 1 else f"{file.name} (sheet {sheet.name})"
    return tables.from_rows(name, ([*map(cell_text, row)] for row in sheet.iter_rows()))


def _known_names(sheet: CalamineSheet) -> int:
    head = islice(sheet.iter_rows(), columns.HEAD_ROWS)
    return max(columns.known_names([*map(cell_text, row)]) for row in head)


def _check_extent(file: Upload) -> None:
    """Calamine allocates the rectangle around a sheet's cells, so one far-off cell could exhaust memory."""
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        for member in archive.infolist():
            rows, width, chunk = 0, 0, b""
            with archive.open(member) as stream:
                while more := stream.read(1 << 20):
                    chunk = chunk[-200:] + more
                    if cells := _FILLED_CELL.findall(chunk):
                        letters, numbers = map(set, zip(*cells, strict=True))
                        rows = max(rows, *map(int, numbers))
                        width = max(width, *map(_column_number, letters))
            check_shape(file.name, rows, width)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - 64, letters.upper(), 0)
