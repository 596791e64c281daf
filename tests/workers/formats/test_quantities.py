from datetime import UTC, datetime

import pytest

from workers.formats.errors import ChoiceNeeded, RowErrors

MOMENT = datetime(2024, 2, 14, 18, 30, tzinfo=UTC).timestamp()


@pytest.fixture
def column(read):
    def column(name, *cells, separator=",", **layout):
        rows = [
            ("task", "worker", "label", name),
            *((n, "w", "x", f'"{cell}"') for n, cell in enumerate(cells)),
        ]
        return read("\n".join(separator.join(map(str, row)) for row in rows), **layout).frame[name].to_list()

    return column


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-02-14T18:30:00Z", "2024-02-14 18:30:00.000", "2024-02-14 18:30", "2024/02/14 18:30:00"),
        *("2024-02-14T20:30:00+02:00", "2024-02-14 13:00:00 -0530", "2024-02-14 18:30:00+00"),
        *("Wed Feb 14 10:30:00 PST 2024", "Wed, 14 Feb 2024 18:30:00 GMT", "February 14, 2024 6:30 PM"),
        *(
            "14/02/2024 18:30",
            "2/14/2024 6:30:00 PM",
            "14.02.2024 18:30:00",
            "2/14/24 18:30",
            "14-Feb-24 18:30",
        ),
        *("1707935400", "1707935400000", "45336.7708333333", "45336,7708333333"),
    ],
)
def test_dates_are_read_in_any_common_spelling(column, cell):
    assert column("submitted_at", cell, "", "n/a") == [MOMENT, None, None]


def test_one_clear_date_settles_the_order_of_day_and_month(column):
    first, clear = column("submitted_at", "02/03/2024", "13/03/2024")
    assert clear - first == 11 * 86400


def test_an_ambiguous_date_is_named_and_can_be_settled(column):
    with pytest.raises(ChoiceNeeded, match="row 3: in '02/03/2024' the day or the month could come first"):
        column("submitted_at", "01/01/2024", "02/03/2024")
    assert column("submitted_at", "02/03/2024", dates="month-first") == column("submitted_at", "2024-02-03")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "2e1", "", "NaN", "-3"], [1.5, 20, None, None, None]),
        (["1,5", "1.234,5", "1 000", "2,125"], [1.5, 1234.5, 1000, 2.125]),
        (["1,234.5", "1,000", "0:01:30"], [1234.5, 1000, 90]),
    ],
)
def test_the_whole_column_shows_what_a_comma_means(column, cells, expected):
    assert column("seconds", *cells) == expected


def test_a_lone_comma_is_decimal_only_among_semicolons(column):
    assert column("seconds", "5,937", separator=";") == [5.937]
    with pytest.raises(RowErrors, match="row 2: seconds is '5,937', where the comma may mark"):
        column("seconds", "5,937")


@pytest.mark.parametrize(
    ("name", "cell"), [("seconds", "about 3"), ("seconds", "inf"), ("submitted_at", "2024-02-31")]
)
def test_a_bad_value_names_its_row(column, name, cell):
    with pytest.raises(RowErrors, match=f"row 3: {name} is '{cell}', which is not a"):
        column(name, "", cell)
