"""Numbers, times and yes-or-no flags as people spell them."""

import numpy as np
import polars as pl

from workers.formats.errors import ChoiceNeeded
from workers.formats.tables import ROW, Table

_UNKNOWN = ["", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"]
_TRUE = ["true", "1", "1.0", "yes", "y", "t", "x", "wahr", "vrai", "verdadero"]

_ZONES = {
    **dict.fromkeys(("Z", "UTC", "GMT"), 0),
    "PST": -8,
    "PDT": -7,
    "MST": -7,
    "MDT": -6,
    "CST": -6,
    "CDT": -5,
    "EST": -5,
    "EDT": -4,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
}
_ZONE = rf"(:\d\d(?:\.\d+)?(?: ?[AP]M)?) ?({'|'.join(_ZONES)})?(?:([+-])(\d\d?):?(\d\d)?)?( \d{{4}})?$"
_CLOCKS = (" %H:%M:%S%.f", " %H:%M", "", " %I:%M:%S %p", " %I:%M %p")
_CLEAR = [
    *(day + clock for day in ("%Y-%m-%d", "%d %B %Y", "%B %d %Y", "%d-%B-%Y") for clock in _CLOCKS),
    "%B %d %H:%M:%S %Y",
]
_UNCLEAR = {
    order: [day + clock for clock in _CLOCKS]
    for order, day in {"day-first": "%d-%m-%Y", "month-first": "%m-%d-%Y"}.items()
}
_SPREADSHEET_EPOCH = 25_569
"""1 January 1970 as a spreadsheet's serial number."""


def flags(table: Table, column: str | None) -> pl.Series:
    return table.marked(column, _TRUE)


def numbers(table: Table, column: str | None) -> pl.Series:
    """A column's numbers, null where unknown. The column as a whole shows what a comma means."""
    if not column:
        return _nulls(table)
    cells = table.frame[column]
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() > (cells == "").sum():
        text = cells.str.normalize("NFKC").str.replace_all(r"[\s'’\p{Sc}]", "").str.replace("−", "-")
        if _has_decimal_commas(table, text, column):
            text = text.str.replace_all(r"\.(\d{3})\b", "$1").str.replace(",", ".")
        else:
            text = text.str.replace_all(r",(\d{3})\b", "$1")
        clock = text.str.extract_groups(r"^(\d+):(\d\d):(\d\d(?:\.\d+)?)$").struct.unnest().cast(pl.Float64)
        values = text.cast(pl.Float64, strict=False).fill_null(
            clock["1"] * 3600 + clock["2"] * 60 + clock["3"]
        )
    bad = values.is_null() | values.is_infinite()
    if bad.any():
        table.refuse(bad & ~_unknown(cells), f"{column} is {{}}, which is not a number.", cells)
    return values.fill_nan(None)


def times(table: Table, column: str | None, order: str = "", usual: str = "") -> pl.Series:
    """A column's times as Unix seconds, null where unknown. A time with no zone is taken as UTC.

    `order` says how to read 01/02/2024, and `usual` how to read it when either way would do.
    """
    if not column:
        return _nulls(table)
    cells = table.frame[column]
    # The usual spellings need none of the rewriting below.
    spelled = ("T" if "T" in "".join(cells.head(1)) else " ", "Z" if cells.str.ends_with("Z").any() else "")
    unix = (cells.cast(pl.Float64, strict=False) >= 1e9).fill_null(False)
    if unix.any():
        values = _counted(cells).set(~unix, None)
    else:
        values = _parsed(cells, ["%Y-%m-%d{}%H:%M:%S%.f{}".format(*spelled)])
    if values.has_nulls():
        rest = cells.filter(values.is_null()).unique(maintain_order=True)
        other = _other_times(table, rest, column, order, usual)
        values = values.fill_null(cells.replace_strict(rest, other, default=None, return_dtype=pl.Float64))
        problem = f"{column} is {{}}, which is not a date. Write it like 2024-01-31 14:05:00."
        table.refuse(values.is_null() & ~_unknown(cells), problem, cells)
    return values


def _nulls(table: Table) -> pl.Series:
    return pl.repeat(None, len(table.frame), dtype=pl.Float64, eager=True)


def _unknown(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().is_in(_UNKNOWN)


def _has_decimal_commas(table: Table, text: pl.Series, column: str) -> bool:
    if text.str.contains(r",(\d{1,2}|\d{4,})$|^-?(0|\d{4,}),|\.\d{3},").any():
        return True
    if text.str.contains(r"\.(\d{1,2}|\d{4,})$|,\d{3}[.,]").any():
        return False
    if not table.decimal_comma:
        problem = f"{column} is {{}}, where the comma may mark decimals or thousands. Write it with no comma."
        table.refuse(text.str.contains(r"^-?\d+,\d{3}$"), problem, text)
    return text.str.contains(",").any()


def _other_times(table: Table, cells: pl.Series, column: str, order: str, usual: str) -> pl.Series:
    text = cells.str.normalize("NFKC").str.to_uppercase().str.replace(r"^(\d+),(\d+)$", "$1.$2")
    text = text.str.replace(r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? ", "").str.replace(
        r"(:\d\d),(\d)", "$1.$2"
    )
    zone = text.str.extract_groups(_ZONE).struct.unnest()
    hours = zone["4"].cast(pl.Float64) + zone["5"].cast(pl.Float64).fill_null(0) / 60
    hours = (hours * zone["3"].replace_strict({"+": 1, "-": -1}, return_dtype=pl.Float64)).fill_null(0)
    hours += zone["2"].replace_strict(_ZONES, return_dtype=pl.Float64).fill_null(0)
    text = (
        text.str.replace(_ZONE, "$1$6")
        .str.replace(r"^(\d+)[/.](\d+)[/.](\d+)", "$1-$2-$3")
        .str.replace(r"^(\d\d?-\w+-)(\d\d)\b", "${1}20$2")
        .str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", "$1-$2-$3")
        .str.replace_all(r"(\d)T(\d)|, *|  +", "$1 $2")
    )
    unclear = text.str.contains(r"^\d\d?-\d\d?-")
    values = _parsed(text.set(unclear, None), _CLEAR).fill_null(_counted(text))
    if unclear.any():
        readings = {name: _parsed(text, formats) for name, formats in _UNCLEAR.items()}
        if not order:
            fewest = min(each.null_count() for each in readings.values())
            order, *others = [name for name, each in readings.items() if each.null_count() == fewest]
            differing = cells.filter(readings["day-first"] != readings["month-first"])
            if others and len(differing):
                order = "day-first" if differing.str.contains(r"^\d+\.").all() else usual
            if not order:
                row = table.frame[ROW][table.frame[column].index_of(differing[0]) or 0]
                cause = f"{table.name}, row {row}: in {differing[0]!r} the day or the month could come first."
                meanings = {"day-first": "01/02/2024 is 1 February", "month-first": "01/02/2024 is January 2"}
                raise ChoiceNeeded(cause, "dates", "--dates", meanings)
        values = values.fill_null(readings[order])
    return values - hours * 3600


def _parsed(text: pl.Series, formats: list[str]) -> pl.Series:
    """Each cell by the first format that fits. A format that fits the first cell is tried first."""
    if len(text) > 1 and len(formats) > 1:
        formats = sorted(formats, key=lambda spelling: _parsed(text.head(1), [spelling]).has_nulls())
    seconds = np.full(len(text), np.nan)
    for spelling in formats:
        left = np.isnan(seconds) & text.is_not_null().to_numpy()
        if left.any():
            parsed = text.filter(left).str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
            found = parsed.dt.epoch("us").to_numpy() / 1e6
            # The parser takes the 01 of 01-02-2024 for a year.
            seconds[left] = np.where(found > -2e9, found, np.nan)
    return pl.Series(seconds, nan_to_null=True)


def _counted(text: pl.Series) -> pl.Series:
    """Times written as a number: a spreadsheet's days, or Unix seconds or milliseconds."""
    number = pl.lit(text.cast(pl.Float64, strict=False))
    return pl.select(
        pl.when(number.is_between(30_000, 80_000))
        .then(((number - _SPREADSHEET_EPOCH) * 86_400).round(3))
        .when(number.is_between(0, 1e10))
        .then(number)
        .when(number.is_between(1e11, 1e13))
        .then(number / 1000)
    ).to_series()
