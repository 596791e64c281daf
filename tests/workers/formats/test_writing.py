import csv
import io
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.formats.choices import join_choices, split_choices
from workers.formats.errors import InputError
from workers.formats.reading import read_table
from workers.formats.sources import Upload
from workers.formats.writing import csv_chunks, csv_of_columns, write_csv


def written(*cells):
    return next(csv.reader(b"".join(csv_chunks(["h"], [cells])).decode().splitlines()[1:]))


def test_text_never_becomes_a_formula_and_numbers_stay_numbers():
    assert written("=1+1", "+A1", "-A1", "@x", "\t=x") == ["'=1+1", "'+A1", "'-A1", "'@x", "'\t=x"]
    assert written("-1", -1.5, np.float64(0.1) + 0.2) == ["-1", "-1.5", "0.30000000000000004"]


def test_unknowns_are_empty_and_booleans_are_words():
    assert written(None, math.nan, True, np.False_, "nan") == ["", "", "true", "false", "nan"]


@given(st.lists(st.text("ab=+-@'\", ;\n1é", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_a_download_reads_back_to_the_same_values(labels):
    data = b"".join(csv_chunks(["question", "label"], enumerate(labels)))
    assert read_table(Upload("a.csv", data)).frame["label"].to_list() == labels


@given(st.lists(st.tuples(st.text("a=+-@＝'\", .\t\r\n1é"), st.floats(allow_infinity=False), st.booleans())))
def test_columns_are_written_as_their_rows_would_be(rows):
    def read(chunks):
        header, *lines = csv.reader(io.StringIO(b"".join(chunks).decode(), newline=""))
        return header, [(text, number and float(number), flag) for text, number, flag in lines]

    text, number, flag = ([row[i] for row in rows] for i in range(3))
    columns = {"text": text, "number": np.array(number, dtype=float), "flag": np.array(flag, dtype=bool)}
    assert read(csv_of_columns(columns)) == read(csv_chunks(list(columns), rows, bom=False))


def test_a_download_starts_before_its_rows_end():
    assert next(csv_chunks(["n"], zip(itertools.count()))).startswith(b"\xef\xbb\xbfn\r\n0\r\n")


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "new" / "out.csv"
    write_csv(path, ["n"], [[1]])
    with pytest.raises(ZeroDivisionError):
        write_csv(path, ["n"], ([1 / n] for n in (1, 0)))
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"n\r\n1\r\n", [path])


def test_an_unwritable_place_is_named(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_csv(tmp_path, ["n"], [])


@given(st.lists(st.text("ab|\\ ", min_size=1), min_size=1))
def test_choices_have_one_spelling_that_splits_back(choices):
    label = join_choices(choices)
    assert label == join_choices(reversed(choices))
    assert split_choices(label, choices) == sorted(set(choices))
