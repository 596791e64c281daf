"""The upload flow in a browser."""

import pytest
from playwright.sync_api import expect

from workers.projects.admin import pages

pytestmark = pytest.mark.django_db(transaction=True)


def choose(page, label, name, text):
    page.get_by_label(label).first.set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    )


def test_from_an_empty_site_a_file_becomes_verdicts(operator_page, live_server, run_jobs):
    page = operator_page
    page.goto(f"{live_server.url}/admin/")
    page.get_by_role("link", name="Upload answers").first.click()
    rows = "".join(f"{q},w{w},{q % 2},a comment\n" for q in range(8) for w in range(4))
    choose(page, "Answers", "Film ratings.csv", "task,worker,tone,mood\n" + rows)
    choose(page, "Gold", "key.csv", "task,label\n0,0\n1,1\n")
    expect(page.get_by_text("key.csv")).to_be_visible()
    expect(page.get_by_label("Project name")).to_have_attribute("placeholder", "Film ratings")
    page.get_by_role("button", name="Preview").click()

    page.get_by_role("button", name="tone").click()
    page.get_by_role("button", name="Import 32 answers").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("32 answers are imported")).to_be_visible()
    expect(page.get_by_role("heading", level=1, name="Film ratings")).to_be_visible()
    expect(page.get_by_role("link", name="Download verdicts")).to_be_visible()

    page.get_by_role("link", name="See the report").click()
    page.get_by_role("link", name="Undo").click()
    page.get_by_role("button", name="Undo the import").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("This import was undone")).to_be_visible()


def test_enter_in_the_mapping_updates_the_preview_and_does_not_import(operator_page, live_server, project):
    page = operator_page
    page.goto(live_server.url + pages.url("upload", project))
    choose(page, "Answers", "a.csv", "task,worker,label\n1,a,x\n1,b,NA\n")
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("Other details").click()
    page.get_by_label("Word for no answer").fill("NA")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Skipped 1: marked NA")).to_be_visible()
    assert project.imports.get().state == "preview"


def test_a_file_past_the_limit_is_refused_before_it_is_sent(operator_page, live_server, project):
    page = operator_page
    page.goto(live_server.url + pages.url("upload", project))
    page.locator("[data-upload]").evaluate("form => form.dataset.limit = 4")
    choose(page, "Answers", "a.csv", "task,worker,label\n1,a,x\n")
    assert "more than the limit" in page.get_by_label("Answers").evaluate("input => input.validationMessage")
