from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from workers.report.charts import ability_map
from workers.report.style import PALETTES, render

pytestmark = pytest.mark.filterwarnings("error")


def words(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def small_map(theme):
    return ability_map([1.0, -1.0, np.nan], ["retain", "exclude", "probation"], [0.0], [True], theme)


@pytest.mark.parametrize("theme", PALETTES)
def test_the_map_draws_the_measured_workers_in_their_verdicts_colours(theme):
    svg = small_map(theme)
    assert [verdict for verdict, colour in PALETTES[theme].verdicts.items() if colour in svg] == [
        "retain",
        "exclude",
    ]
    assert {"Retain", "Exclude", "Gold"} <= set(words(svg))
    assert "#ffffff" not in svg


def test_an_empty_map_says_so():
    assert "Nothing is measured yet" in words(ability_map([], [], [np.nan], [True]))


def test_the_maps_size_does_not_grow_with_the_crowd():
    values = np.random.default_rng(0).normal(size=100_000)
    assert len(ability_map(values, ["retain", "redirect"] * 50_000, values, values > 0)) < 60_000


def test_users_text_is_neither_mathtext_nor_markup():
    text = r"$\frac{$ <script>&日本語"
    assert words(render(lambda figure, _: figure.text(0, 0, text), "light", text)) == [text]


def test_drawing_from_many_threads_gives_the_same_charts_and_leaves_matplotlibs_settings_alone():
    themes, before = ["light", "dark"] * 2, matplotlib.rcParams["svg.fonttype"]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(small_map, themes)) == [small_map(theme) for theme in themes]
    assert matplotlib.rcParams["svg.fonttype"] == before
