"""The demo, as a visitor meets it: the real web server, broker and Celery workers, in Chromium."""

from playwright.sync_api import expect

from tests.sites import crowdqc

PATIENCE = 90_000


def test_an_override_survives_a_change_of_method_that_a_celery_worker_applies(demo_site, page):
    demo_site.log_in(page)
    page.locator(".qc-note", has_text="to review in Word definitions").get_by_role("link").first.click()
    page.locator("tbody th a").first.click()
    worker = page.url
    expect(page.get_by_role("heading", name="Proposed for exclusion")).to_be_visible()
    page.get_by_text("Keep this worker instead").click()
    page.get_by_role("radio", name="Redirect").first.check()
    page.locator("#reason").fill("Their screen was broken.")
    page.get_by_role("button", name="Save the decision").click()

    for method in ("Flat gold rule", "Mixture"):
        page.get_by_role("link", name="Methods").click()
        page.get_by_role("radio", name=method).check()
        page.get_by_role("button", name="Show who would change").click()
        expect(page.get_by_role("heading", name="workers would change")).to_be_visible()
        page.get_by_role("button", name="Apply these settings").click()
        # The page follows the job and reloads by itself.
        expect(page.get_by_role("row", name="In use")).to_contain_text(method, timeout=PATIENCE)
    chart = page.get_by_role("img", name="Workers by ability")
    chart.scroll_into_view_if_needed()
    expect(chart).not_to_have_js_property("naturalWidth", 0, timeout=PATIENCE)

    page.goto(worker)
    expect(page.locator(".qc-lead")).to_have_text("Decided by an operator: Their screen was broken.")
    page.get_by_role("button", name="Undo “Overridden”").click()
    expect(page.get_by_role("heading", name="Proposed for exclusion")).to_be_visible()


def test_exclusions_are_confirmed_in_bulk_and_taken_back(demo_site, page):
    demo_site.log_in(page)
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Review").click()
    waiting = page.locator("tbody tr").count()
    page.get_by_label("Tick everyone on this page").check()
    page.get_by_label("Decision").select_option("confirm")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("heading", name="No exclusions are waiting")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text(f"Undid the last decision on {waiting} workers.")).to_be_visible()


def test_a_taken_port_is_named_and_no_data_is_touched(demo_site, tmp_path):
    result = crowdqc("demo", "--port", demo_site.port, home=tmp_path)
    assert result.returncode == 1
    assert f"Cannot listen on port {demo_site.port}" in result.stderr
    assert list(tmp_path.iterdir()) == []
