import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.formats.coding import Coded, coded
from workers.formats.ordering import distinct, stable_order

keys = st.lists(st.integers(0, 9) | st.integers(0, 2**62)).map(lambda each: np.array(each, dtype=np.intp))


@given(keys)
def test_keys_are_ordered_and_counted_as_numpy_does_it(key):
    assert stable_order(key).tolist() == np.argsort(key, kind="stable").tolist()
    assert np.array_equal(distinct(key), np.unique(key, return_counts=True))


@pytest.mark.parametrize("names", [5, 40_000])
@pytest.mark.parametrize("odd", ["", "007", "é", "\U0001f600", "\uffff", "a\0", "\ud800"])
def test_a_long_column_is_coded_in_pythons_sort_order(names, odd):
    cells = [odd, *(f"q{each}" for each in np.random.default_rng(0).integers(names, size=60_000))]
    column = Coded.of(cells)
    assert column.names == sorted(set(cells))
    assert list(column) == cells


def test_names_whose_hashes_collide_stay_apart(monkeypatch):
    monkeypatch.setattr(pl.Series, "hash", lambda cells: cells.str.len_bytes().cast(pl.UInt64) * 2**40)
    cells = [f"q{each}" for each in np.random.default_rng(0).integers(40_000, size=60_000)]
    column = coded(pl.Series("question", cells))
    assert (column.name, column.to_list()) == ("question", cells)
    assert column.dtype.categories.to_list() == sorted(set(cells))


@given(st.lists(st.text("abc", max_size=2)), st.lists(st.text("abc", max_size=2)))
def test_added_names_leave_the_cells_as_they_were(cells, more):
    column, codes = Coded.of(cells).including(more)
    assert (list(column), column.names) == (cells, sorted({*cells, *more}))
    assert codes == {name: column.names.index(name) for name in more}
