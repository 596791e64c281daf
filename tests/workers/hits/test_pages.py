import re
from html import unescape

import pytest
from django.test import Client
from django.utils import translation

from tests.live_work import OPTIONS, TESTER, ask, names, rule, stock, wait, work, worker
from workers.hits import entry, links, markup, redirection, reports, work_settings
from workers.hits.models import Assignment, WorkSettings
from workers.projects.admin import pages
from workers.projects.models import Answer
from workers.screening import appeals


def home(project, name="ann"):
    return links.path(links.issue(worker(project, name), TESTER, [project]))


def overview(project, name="ann"):
    return f"{home(project, name)}projects/{project.slug}/"


def text(response):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def do_hit(client, project_url):
    """Choose the first option on every question, and return where that leads."""
    url = client.post(project_url + "start/").url
    while re.search(r"/\d+/$", url):
        url = client.post(url, {"choice": "0"}).url
    return url


def test_a_link_lists_the_workers_own_projects_until_it_is_revoked(client, project, other_project):
    for name, is_open in (("Open", True), ("Private", False)):
        stock(project.platform.projects.create(name=name, slug=name), work=1, open_to_all=is_open)
    stock(other_project, work=1, open_to_all=True)
    url = home(project)
    assert re.findall(r'/">(.+?)</a></h2>', client.get(url).text) == ["Open", "Words"]
    assert client.get(url + "projects/Private/").status_code == 404
    assert client.get(url[:-3] + "/").status_code == 404
    links.revoke(worker(project, "ann"), TESTER)
    assert client.get(url).status_code == 404
    assert home(project) != url


def test_a_link_opens_no_other_workers_hit(client, project):
    stock(project)
    hit = ask(project, "bob").assignment
    assert client.post(f"{home(project)}hits/{hit.pk}/1/", {"choice": "0"}).status_code == 404


def test_the_pages_of_gold_and_other_questions_differ_only_in_their_number(client, project):
    stock(project, work=6, gold=4, question={"text": "Same"})
    hit, url = ask(project, "ann").assignment, home(project)
    pages = {
        name[0]: re.sub(r"\d+", "", client.get(f"{url}hits/{hit.pk}/{number}/").text)
        for number, name in list(enumerate(names(hit), 1))[1:-1]
    }
    assert pages["g"] == pages["q"]


def test_answers_survive_a_reload_and_a_lapsed_lease(client, project):
    stock(project, work=3)
    first = client.post(overview(project) + "start/").url
    second = client.post(first, {"choice": "2"}).url
    wait(600)
    assert 'value="2" checked' in client.get(first).text
    assert client.post(overview(project) + "start/", follow=True).redirect_chain[-1][0] == second
    third = client.post(second, {"skip": ""}).url
    assert "Please choose an answer" in text(client.post(third, {"choice": ["0", "1"]}))
    for _ in range(2):
        assert "Your 2 answers are saved" in text(client.post(third, {"choice": "1"}, follow=True))
    assert sorted(Answer.objects.values_list("label", flat=True)) == ["blue", "green"]


def test_a_hit_with_every_question_skipped_is_described_truly(client, operator, project, run_jobs):
    stock(project, work=20, gold=8)
    url = client.post(overview(project) + "start/").url
    while re.search(r"/\d+/$", url):
        url = client.post(url, {"skip": ""}).url
    assert "Your HIT is sent, with no answers." in text(client.get(url))
    run_jobs()
    assert "1 HIT completed" in text(operator.get(pages.url("live", project)))
    gold = text(operator.get(pages.url("gold", project)))
    assert "The 8 gold questions will count once answered." in gold
    assert "Add some gold" not in gold


@pytest.mark.parametrize("price", [0, 1])
def test_a_question_says_that_a_skip_is_unpaid_if_answers_are_paid(client, operator, project, price):
    stock(project, price_per_answer=price)
    asked = client.post(overview(project) + "start/", follow=True)
    previewed = operator.get(pages.url("preview", project), follow=True)
    assert ["it is not paid" in text(page) for page in (asked, previewed)] == [bool(price)] * 2


def test_sending_leads_first_to_a_question_that_was_passed_over(client, project):
    stock(project, work=2)
    first = client.post(overview(project) + "start/").url
    assert client.post(first[:-2] + "2/", {"choice": "0"}).url == first


def test_practice_explains_stores_nothing_and_is_never_hidden_in_a_hit(client, project):
    stock(project, work=30, gold=7, question={"explanation": "Because *so*."})
    page = client.get(overview(project) + "practice/1/", {"choice": "1"})
    assert "We were looking for: red Because so ." in text(page)
    assert not Answer.objects.exists()
    assert {name for name in names(ask(project, "ann").assignment) if "g" in name} == {"g5", "g6"}


def test_markdown_cannot_run_a_script_and_literal_text_stays_as_it_is():
    html = markup.to_html("**a** <script>b</script> [c](javascript:d) ![e](f.png)")
    assert html.startswith("<p><strong>a</strong> &lt;script&gt;")
    assert "href" not in html
    assert markup.to_html(markup.literal("# [a](b) *c*")) == "<p># [a](b) *c*</p>\n"


def test_a_proposed_exclusion_is_not_shown_and_an_enforced_one_can_be_appealed(client, project):
    stock(project)
    work(project, "ann")
    project.verdicts.update(value="exclude")
    assert "Getting to know your work" in text(client.get(overview(project)))
    rule(project, "ann", "exclude")
    shown = text(client.post(overview(project) + "appeal/", {"message": "I <b>tried</b>"}, follow=True))
    assert "No more HITs" in shown
    assert "I <b>tried</b>" in shown
    assert "private note" not in shown
    appeals.decide(project.appeals.get(), True, TESTER, "Sorry.")
    assert "Your appeal was accepted" in text(client.get(overview(project)))
    assert ask(project, "ann").outcome == "new"


def test_a_worker_who_is_sent_elsewhere_is_led_there(client, project):
    easier = project.platform.projects.create(name="Easier", slug="easier")
    redirection.redirect(project, [worker(project, "ann")], TESTER, send_to=easier)
    assert "Go to Easier" in text(client.get(overview(project)))
    assert client.get(home(project) + "projects/easier/").status_code == 200


def test_the_record_counts_every_answer_and_says_nothing_of_gold(client, project):
    stock(project, gold=10, price_per_answer=1)
    work(project, "ann")
    assert "In all 20 20.00" in text(client.get(overview(project) + "record/"))
    file = client.get(overview(project) + "record/?download").getvalue().decode()
    assert file.endswith(",20,0,20.00,USD\r\n")
    assert "gold" not in file


def test_a_higher_app_can_take_reports(client, project, monkeypatch):
    received = []
    form = reports.ReportForm([("spam", "Spam")], lambda *report: received.append(tuple(map(str, report))))
    monkeypatch.setattr(reports, "forms", [lambda project: form])
    stock(project, work=1)
    url = client.post(overview(project) + "start/").url
    assert "Report this task" in client.get(url).text
    client.post(url + "report/", {"reason": "other"})
    client.post(url + "report/", {"reason": "spam", "comment": "Ads"})
    assert received == [("ann", "q0", "spam", "Ads")]


def test_every_word_of_the_pages_can_be_translated(client, project, monkeypatch):
    stock(project, work=2, question={"text": "1", "options": ["2", "3"]})
    project.platform.projects.update(name="4")
    translation.gettext("Loads the translator.")
    for name in ("gettext", "ngettext", "pgettext"):
        monkeypatch.setattr(translation._trans, name, lambda *message: "§", raising=False)
    url = overview(project)
    pages = [client.get(home(project)), client.get(url), client.post(url + "start/", follow=True)]
    pages += [client.get(do_hit(client, url)), client.get("/work/0/")]
    assert [re.findall("[a-zA-Z]+", text(page)) for page in pages] == [[]] * 5


def test_a_hit_can_be_done_by_keyboard_on_a_small_phone_without_javascript(browser, live_server, project):
    stock(project, work=2)
    with browser.new_context(java_script_enabled=False, viewport={"width": 320, "height": 560}) as phone:
        page = phone.new_page()
        page.goto(live_server.url + overview(project))
        page.get_by_role("button", name="Start a HIT").press("Enter")
        for number in (1, 2):
            page.get_by_role("heading", name=f"Question {number} of 2").wait_for()
            page.reload()
            page.locator("fieldset:focus").wait_for()
            for key in ("Tab", "ArrowDown", "Enter"):
                page.keyboard.press(key)
        page.get_by_text("Your 2 answers are saved").wait_for()
    assert {answer.label for answer in Answer.objects.all()} == {OPTIONS[1]}


def test_number_keys_choose_and_a_tick_survives_a_reload(page, live_server, project):
    stock(project, work=1)
    page.goto(f"{live_server.url}{home(project)}hits/{ask(project, 'ann').assignment.pk}/1/")
    page.locator("fieldset").press("3")
    page.reload()
    assert page.get_by_label("blue").is_checked()


@pytest.fixture
def entry_url(project):
    stock(project, work=6, hit_size=2, completion_code="C0DE")
    entry.switch(project, True, TESTER)
    return f"/join/{WorkSettings.of(project).entry_key}/"


def test_the_entry_link_is_off_by_default_and_dead_once_turned_off(client, project, other_project, entry_url):
    assert not WorkSettings.of(other_project).entry_key
    entry.switch(project, False, TESTER)
    assert client.get(entry_url).status_code == 404


def test_a_participant_ends_with_the_code_and_gets_no_more_than_their_hits(client, project, entry_url):
    assert 'value="p1"' in client.get(entry_url, {"PROLIFIC_PID": "p1"}).text
    assert not project.participations.exists()
    url = client.post(entry_url, {"participant": "p1"}).url
    assert "C0DE" not in client.get(url).text
    assert "C0DE" in client.get(do_hit(client, url)).text
    assert client.post(url + "start/").url == url == client.get(entry_url, {"PROLIFIC_PID": "p1"}).url
    assert Assignment.objects.count() == 1


def test_without_a_code_a_participant_is_sent_back_to_the_panel(client, project, entry_url):
    work_settings.update(project, TESTER, completion_code="", completion_url="https://panel.example/done")
    assert do_hit(client, client.post(entry_url, {"participant": "p1"}).url) == "https://panel.example/done"


def test_typing_another_persons_id_opens_nothing_of_theirs(client, project, entry_url):
    client.post(entry_url, {"participant": "p1"})
    rule(project, "known-here", "exclude")
    elsewhere = worker(project, "known-elsewhere")
    for name in ("p1", "known-here"):
        assert "already been used" in text(Client().post(entry_url, {"participant": name}))
    Client().post(entry_url, {"participant": "known-elsewhere"})
    assert project.participations.get(participant="known-elsewhere").worker != elsewhere


def test_the_entry_link_admits_nobody_past_its_places(client, project, entry_url):
    work_settings.update(project, TESTER, entry_places=1)
    client.post(entry_url, {"participant": "p1"})
    assert "places in this project are taken" in text(Client().post(entry_url, {"participant": "p2"}))


def test_a_typed_id_is_not_the_worker_whom_the_platform_later_gives_that_id(project):
    stock(project)
    link = entry.admit(WorkSettings.of(project), "alice", "a browser's secret")
    assert link.worker != worker(project, "alice")


def test_a_questions_picture_and_recording_load_under_the_security_policy(page, live_server, project):
    files = {"image_url": "https://media.example/a.svg", "audio_url": "https://media.example/a.wav"}
    stock(project, work=1, question=files)
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="90"/>'
    page.route(
        "https://media.example/*", lambda route: route.fulfill(body=picture, content_type="image/svg+xml")
    )
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"{live_server.url}{home(project)}hits/{ask(project, 'ann').assignment.pk}/1/")
    assert page.locator("main img").evaluate("image => [image.naturalWidth, image.width < 360]") == [
        900,
        True,
    ]
    with page.expect_request(files["audio_url"]) as fetched:
        page.locator("audio").evaluate("audio => { audio.play().catch(() => {}) }")
    assert "/work/" not in fetched.value.headers.get("referer", "")
