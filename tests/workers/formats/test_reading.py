import csv
import gzip
import io
import json
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.formats import sources
from workers.formats.errors import InputError, RowErrors
from workers.formats.reading import read_table
from workers.formats.sources import Upload
from workers.formats.tables import Table

CLEAN = "task,worker,label\n007,Zoë,très bien\n7,João,NA\n"
EXPECTED = [("007", "Zoë", "très bien"), ("7", "João", "NA")]
ROWS = [["task", "worker", "label"], *map(list, EXPECTED)]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in EXPECTED]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def saved(book):
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


SAVED_AS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "semicolons": CLEAN.replace(",", ";"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "no-break space": CLEAN.replace(" ", "\xa0"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Batch 4, final\n\n" + CLEAN,
    "export details": "Project,Films,\nExported,today,\n,,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "header case": CLEAN.replace("task,worker,label", "Question ID,PERFORMER,Label "),
    "two files joined": CLEAN.replace("\n7,", "\ntask,worker,label\n7,"),
    "total": CLEAN + "Total,,2\n",
    "quoted": '"task","worker","label"\n"007","Zoë","très bien"\n"7","João","NA"',
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"report.csv": CLEAN}),
    "xlsx": workbook(Notes=[["Read me"]], Data=[["Title"], [], *ROWS]),
    "JSON": json.dumps(RECORDS, indent=1),
    "JSON in an envelope": json.dumps({"next": None, "results": RECORDS}),
    "JSON rows": json.dumps(ROWS),
    "JSON columns": json.dumps({name: cells for name, *cells in zip(*ROWS, strict=True)}),
    "JSON Lines": "\n\n".join(map(json.dumps, RECORDS)),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(triples, how):
    assert triples(SAVED_AS[how]) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "label"),
    [("cp932", "商品レビューを書いて評価を付けてください"), ("gb18030", "这个回答是不正确的")],
)
def test_east_asian_spreadsheet_encodings_are_read(triples, encoding, label):
    assert triples(f"task,worker,label\nt,w,{label}\n".encode(encoding)) == [("t", "w", label)]


def test_labels_may_be_spelled_like_column_names(triples):
    assert triples("task,worker,label\nt,a,task\nt,b,worker\n") == [("t", "a", "task"), ("t", "b", "worker")]


def test_json_numbers_and_strings_are_the_same_label(read):
    votes = [{"task": "t", "worker": n, "label": v} for n, v in enumerate([1, "1", "1", 1.0, 0, 0, 0])]
    assert read(json.dumps(votes)).columns()["label"][:] == ["1"] * 4 + ["0"] * 3


def test_workbook_cells_become_text(read):
    rows = [
        ["task", "worker", "label", "submitted_at"],
        [12, "w", True, datetime.fromisoformat("1970-01-02")],
    ]
    assert read(workbook(Sheet=rows)).frame.row(0)[:5] == ("12", "w", "true", None, 86400.0)


def test_one_workbook_can_hold_answers_and_gold(read):
    book = workbook(Gold=[["task", "label"], ["7", "NA"]], Answers=ROWS)
    assert read(book, gold=book).gold == {"7": ("NA",)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (",,\n\n", "is empty"),
        ("task,worker,label\n", "has a header and no rows"),
        ("[]", "has no records"),
        ("task,worker,label\nt,a,x\n\nt,b,yes, really\n", "row 4: 4 cells under a header of 3"),
        ('task,worker,label\nt,a,x\nt,b,"yes\nt,c,no\n', "row 3: a quotation mark is not closed"),
        ("task,worker,label,label\nt,a,x,y\n", "two columns named 'label'"),
        ('[{"task": 1},]', "not valid JSON at line 1"),
        ('{"task": 1, "worker": 2}\n{"task": \n', "row 2: not valid JSON"),
        ('[{"task": "\\ud800", "worker": 1, "label": 1}]', "neither text nor a number"),
        ('[{"task": 1}, {"task": 2}', "not valid JSON at line 1, column 26"),
        ('[{"task": 1}] [{"task": 2}]', "not valid JSON"),
        ('[{"task": 1}, 5]', "row 2: a record must be an object"),
        ("[" * 100_000, "nested too deeply"),
        (b"\xd0\xcf\x11\xe0 and so on", "old or password-protected Excel"),
        (b"PK\x03\x04 cut short", "damaged"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "archive of 2 files"),
        (zipped({"xl/workbook.xml": "nonsense"}), "not a readable workbook"),
        ("task,worker,label\nt,1.23457E+11,x\n", "row 2: a spreadsheet has rounded the id"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"^answers\.csv.*{message}"):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*nowhere\.csv"):
        read_table(tmp_path / "nowhere.csv")


def test_row_errors_count_rows_as_a_spreadsheet_does_and_are_capped(read):
    with pytest.raises(RowErrors) as error:
        read('Title\n\ntask,worker,label\n"a\nb",w,x\n' + "t,,x\n" * 150)
    assert error.value.problems[0] == (5, "the answer 'x' has no worker.")
    assert (len(error.value.problems), error.value.count) == (100, 150)


@pytest.mark.parametrize(
    "content",
    [b"x" * 2**20 + b"x", gzip.compress(b"x" * 2**21), zipped({"xl/workbook.xml": "x" * 2**21})],
    ids=["plain", "gzip", "xlsx"],
)
def test_a_file_that_is_or_unpacks_past_the_limit_is_refused(read, monkeypatch, content):
    monkeypatch.setattr(sources, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="more than the limit of 1 MB"):
        read(content)


def test_one_far_off_cell_does_not_blow_a_workbook_up(read):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "task", "stray"
    with pytest.raises(InputError, match="reaches 1,048,576 rows by 16,384 columns"):
        read(saved(book))


def test_a_table_survives_being_stored():
    table = read_table(Upload("a.csv", (CLEAN + "Total,,2\n").replace(",", ";").encode()))
    again = Table.from_bytes(table.to_bytes())
    assert again.frame.equals(table.frame)
    assert (again.name, again.decimal_comma, again.skipped) == ("a.csv", True, {"a total": 1})


@given(st.lists(st.lists(st.text("ab 7é;", max_size=3), max_size=3), max_size=6))
def test_quoting_every_cell_changes_nothing(rows):
    def cells(quoting):
        text = io.StringIO()
        csv.writer(text, quoting=quoting).writerows([*ROWS, *rows])
        return read_table(Upload("a.csv", text.getvalue().encode())).frame.rows()

    assert cells(csv.QUOTE_MINIMAL) == cells(csv.QUOTE_ALL)


@given(
    st.sampled_from([b"", CLEAN.encode(), b'{"task":', b"[["]),
    st.binary(max_size=30) | st.text().map(str.encode),
)
def test_any_bytes_give_a_table_or_an_input_error(start, rest):
    try:
        table = read_table(Upload("a", start + rest))
    except InputError as error:
        table, message = None, str(error)
    assert len(table.frame) > 0 if table else message.startswith("a")
