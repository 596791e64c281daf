import numpy as np
import pytest

from workers.report.bans import review_bans
from workers.report.page import MAX_ROWS, report_page
from workers.simulation.crowds import make_crowd, simulate_project
from workers.stats.answers import Answers
from workers.stats.policy import METHODS, Policy
from workers.stats.screening import screen


@pytest.fixture(scope="module")
def screening():
    rng = np.random.default_rng(0)
    return screen(simulate_project(rng, make_crowd(rng, 700, 30), 30).answers)


@pytest.fixture
def shown(page, tmp_path):
    def show(html):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    return show


def test_the_report_loads_nothing_and_gives_each_exclusion_its_reason(screening, page, shown):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    shown(report_page(screening, source="answers.csv"))
    workers = screening.workers
    reasons = [
        reason
        for reason, verdict in zip(workers.reason, workers.verdict, strict=True)
        if verdict == "exclude"
    ]
    listed = page.locator("#exclude").inner_text()
    assert reasons
    assert all(reason in listed for reason in reasons)
    assert page.locator(".card.exclude b").inner_text() == str(len(reasons))
    assert requests == [page.url]


def test_the_report_states_agreement_and_expected_wrongful_exclusions(screening):
    html = report_page(screening, source="answers.csv")
    assert f"alpha): {screening.agreement:.2f}." in html
    assert f'"Wrongly">{screening.workers.wrongful_exclusions("gold"):.1f}<' in html


def test_a_suspect_key_leads_the_questions_with_the_likely_answer(shown):
    rng = np.random.default_rng(0)
    project = simulate_project(rng, make_crowd(rng, 200), 30)
    gold = project.answers.gold
    spoiled = project.difficulty[gold[:, 0]].argmin()
    gold[spoiled, 1] = (gold[spoiled, 1] + 1) % 4
    page = shown(report_page(screen(project.answers), source="answers.csv"))
    first = page.locator("#questions tbody tr").first.inner_text()
    assert f"Able workers answer “{project.truth[gold[spoiled, 0]]}”" in first


def test_a_long_list_is_cut_short_and_says_so(screening, shown):
    retained = shown(report_page(screening, source="answers.csv")).locator("#retain")
    assert retained.locator("tbody tr").count() == MAX_ROWS
    assert f"Showing {MAX_ROWS} of {screening.workers.verdict.count('retain')}" in retained.text_content()


def test_the_map_follows_the_dark_theme_but_prints_light(screening, shown):
    page = shown(report_page(screening, source="answers.csv"))
    fills = "[...document.querySelectorAll('svg path')].map(path => getComputedStyle(path).fill)"
    light = page.evaluate(fills)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(fills) != light
    page.emulate_media(media="print")
    assert page.evaluate(fills) == light


def test_users_text_stays_text_and_fits_a_phone(shown):
    text = "<img src=x>{{7*7}}" + "W" * 70
    result = screen(Answers.from_columns([text], [text], [text]))
    bans = review_bans({text: text}, [(text, "retain", text)])
    page = shown(report_page(result, source=text, reading=[text], bans=bans))
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator("img").count() == 0
    assert page.locator("#workers .name").inner_text() == text
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("method", METHODS)
def test_one_answer_and_no_gold_gives_a_report_that_says_how_little_is_known(method):
    result = screen(Answers.from_columns(["q"], ["w"], ["x"]), Policy(method))
    html = report_page(result, source="answers.csv")
    assert "0 of 1 worker cleared" in html
    assert "Needs attention" in html
    assert "nan" not in html.split("<body>")[1].lower()
