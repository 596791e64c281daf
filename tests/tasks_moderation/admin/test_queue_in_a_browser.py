from playwright.sync_api import expect

from tests.postings import receive


def fill(desk):
    receive(desk, "low", "Sort photos.", title="Third")
    receive(desk, "high", "Send your password.", title="First")
    receive(desk, "middle", "Find us on Telegram.", title="Second")


def shows(page, title):
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
    page.wait_for_load_state()


def statuses(desk):
    return dict(desk.postings.values_list("title", "status"))


def test_a_moderator_clears_the_queue_with_one_key_each(operator_page, live_server, desk):
    page = operator_page
    fill(desk)
    page.goto(live_server.url + desk.url("queue"))
    for key, title in [("r", "First"), ("a", "Second"), ("u", "First"), ("1", "Second"), ("s", "Third")]:
        page.keyboard.press(key)
        shows(page, title)
    assert statuses(desk) == {"First": "rejected", "Second": "waiting", "Third": "waiting"}

    for key, title in [("a", "Nothing more for you just now"), ("r", "Second")]:
        page.keyboard.press(key)
        shows(page, title)
    page.keyboard.press("n")
    page.keyboard.type("Use a form, as in 1 and 2.")
    page.keyboard.press("Escape")
    page.keyboard.press("4")
    shows(page, "The queue is empty")
    assert statuses(desk) == {"First": "rejected", "Second": "rejected", "Third": "approved"}
    made = desk.postings.get(title="Second").labels.get()
    assert (made.rule, made.message.splitlines()[-1]) == ("off-platform", "Use a form, as in 1 and 2.")


def test_a_held_key_or_a_browser_shortcut_decides_nothing_more(operator_page, live_server, desk):
    page = operator_page
    fill(desk)
    page.goto(live_server.url + desk.url("review"))
    page.keyboard.down("a")
    shows(page, "Second")
    page.keyboard.down("a")
    page.keyboard.up("a")
    page.keyboard.press("Control+a")
    page.keyboard.press("s")
    shows(page, "Third")
    assert statuses(desk) == {"First": "approved", "Second": "waiting", "Third": "waiting"}


def test_the_queue_works_on_a_phone_without_javascript(browser, operator_page, live_server, desk):
    fill(desk)
    state, size = operator_page.context.storage_state(), {"width": 380, "height": 800}
    with browser.new_context(java_script_enabled=False, storage_state=state, viewport=size) as context:
        page = context.new_page()
        page.goto(live_server.url + desk.url("review"))
        for button, title in [("Approve", "Second"), ("Undo", "First"), ("Collecting personal", "Second")]:
            page.get_by_role("button", name=button).click()
            shows(page, title)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    assert statuses(desk)["First"] == "rejected"
