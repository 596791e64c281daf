import math
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.answer_sets import from_rows
from workers.stats.reliability import krippendorff_alpha


def by_definition(units, ordered):
    units = [unit for unit in units if len(unit) > 1]
    values = [value for unit in units for value in unit]

    def distance(a, b):
        between = sum(min(a, b) <= value <= max(a, b) for value in values)
        return (between - (values.count(a) + values.count(b)) / 2) ** 2 if ordered and a != b else a != b

    observed = sum(distance(*pair) / (len(unit) - 1) for unit in units for pair in permutations(unit, 2))
    expected = sum(distance(*pair) for pair in permutations(values, 2))
    return 1 - observed * (len(values) - 1) / expected if expected else math.nan


@given(st.lists(st.text("0123", max_size=5), max_size=7), st.booleans())
def test_alpha_follows_its_definition(units, ordered):
    rows = [(f"q{q}", f"w{i}", label) for q, unit in enumerate(units) for i, label in enumerate(unit)]
    found = krippendorff_alpha(from_rows(rows, scale="0123" * ordered))
    assert found == pytest.approx(by_definition(units, ordered), nan_ok=True)
