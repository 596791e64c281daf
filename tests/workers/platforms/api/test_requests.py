import io
import json

import pytest
from django.db import InterfaceError, OperationalError, connection
from django.test import Client, RequestFactory
from hypothesis import given
from hypothesis import strategies as st

from tests.api import Api, error
from workers.platforms import keys
from workers.platforms.api import access, bodies, fields
from workers.platforms.encoding import to_json
from workers.platforms.models import ApiKey

ANSWERS = "projects/words/answers/"


@pytest.fixture
def api(project):
    return Api(project.platform)


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer cqc_wrong", "Bearer é", "Basic dTpw"])
def test_a_call_without_a_good_key_is_401(operator, header):
    reply = operator.get("/api/v1/projects/", headers={"Authorization": header})
    assert (*error(reply), reply["WWW-Authenticate"]) == (401, "unauthenticated", "Bearer")


def test_a_revoked_key_stops_working_at_once(api, actor):
    assert api.get("projects/").status_code == 200
    keys.revoke(ApiKey.objects.all(), actor)
    assert api.get("projects/").status_code == 401


def test_only_a_hash_of_the_key_is_stored(api):
    assert api.secret[keys.SHOWN_CHARACTERS :] not in str(ApiKey.objects.values().get())


def test_each_key_has_its_own_rate_limit(platform, monkeypatch):
    monkeypatch.setattr(access, "time", type("Clock", (), {"time": lambda: 6015}))
    limited, other = Api(platform, requests_per_minute=2), Api(platform, requests_per_minute=2)
    replies = [limited.get("projects/") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert (replies[2]["Retry-After"], other.get("projects/").status_code) == ("45", 200)
    access.time.time = lambda: 6060
    assert limited.get("projects/").status_code == 200


def test_unknown_addresses_and_methods_get_the_same_error_shape(api):
    assert error(api.get("nothing/")) == error(api.post("nothing")) == (404, "not_found")
    assert error(api.get("jobs/x/")) == error(api.get(f"jobs/{10**30}/")) == (404, "not_found")
    refused = api.call("DELETE", "projects/")
    assert (*error(refused), refused["Allow"]) == (405, "method_not_allowed", "GET, HEAD, POST")


def test_the_closing_slash_may_be_left_out_even_on_a_post(api):
    strict = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {api.secret}"})
    assert strict.post("/api/v1/projects", {"slug": "a", "name": "A"}, "application/json").status_code == 201


def test_json_is_read_and_written_whatever_the_headers_say(api):
    body = json.dumps({"slug": "a", "name": "A"})
    reply = api.client.post(
        "/api/v1/projects/", body, "application/x-www-form-urlencoded", HTTP_ACCEPT="text/html"
    )
    assert (reply.status_code, reply["Content-Type"]) == (201, "application/json")


@pytest.mark.parametrize(
    "body",
    [
        b"[{",
        b"\xff",
        b"[NaN]",
        b"[1e999]",
        b"[" * 33 + b"]" * 33,
        b"[" * 10**5,
        b'["\\u0000"]',
        b'["\\ud800"]',
        b"9" * 5000,
    ],
    ids=lambda body: repr(body[:12]),
)
def test_a_body_that_is_not_sound_json_is_400(api, body):
    assert error(api.post(ANSWERS, body)) == (400, "malformed_json")


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)) | st.just("\\u0000 \\ud800 😀"), st.booleans())
def test_any_text_survives_the_body_reader(text, escaped):
    request = RequestFactory().post("/", json.dumps([text], ensure_ascii=escaped), "application/json")
    assert bodies.read(request) == [text]


def test_too_many_bytes_or_rows_is_413(api, monkeypatch):
    assert error(api.post(ANSWERS, [{}] * (fields.MAX_ROWS + 1))) == (413, "too_large")
    monkeypatch.setattr(bodies, "MAX_BYTES", 10)
    assert error(api.post(ANSWERS, [{}] * 5)) == (413, "too_large")


def test_a_body_in_chunks_is_read_if_the_server_passes_it_on(api):
    body = io.BytesIO(b'{"slug": "a", "name": "A"}')
    chunked = {"HTTP_TRANSFER_ENCODING": "chunked", "wsgi.input": body}
    assert api.client.generic("POST", "/api/v1/projects/", **chunked).status_code == 411
    assert api.call("POST", "projects/", **chunked, **{"wsgi.input_terminated": True}).status_code == 201


def test_at_most_a_hundred_faults_are_reported(api):
    for path, body in (
        (ANSWERS, [{}] * 500),
        ("projects/words/advice/", {"worker": 1, "questions": [None] * 500}),
    ):
        assert len(api.post(path, body).json()["error"]["details"]) == 100


def test_a_body_above_djangos_own_limit_is_accepted(api):
    rows = [{"id": n, "text": "x" * 90_000} for n in range(40)]
    assert api.post("projects/words/questions/", rows).json()["created"] == 40


def test_a_fault_on_the_server_has_the_error_shape_and_gives_nothing_away(api, monkeypatch):
    monkeypatch.setattr(keys, "find", lambda secret: {}["hidden"])
    api.client.raise_request_exception = False
    reply = api.client.get("/api/v1/projects/")
    assert error(reply) == (500, "server_error")
    assert b"hidden" not in reply.content


@pytest.mark.parametrize("problem", [OperationalError, InterfaceError])
def test_while_the_database_is_down_a_caller_is_told_when_to_come_back(api, problem):
    def down(*query):
        raise problem("hidden")

    api.client.raise_request_exception = False
    with connection.execute_wrapper(down):
        reply = api.post(ANSWERS, [])
    assert (error(reply), reply["Retry-After"]) == ((503, "unavailable"), "5")
    assert b"hidden" not in reply.content


@given(st.lists(st.floats()))
def test_what_json_cannot_hold_becomes_null(numbers):
    expected = [each if abs(each) < float("inf") else None for each in numbers]
    assert json.loads(to_json({"numbers": numbers})) == {"numbers": expected}
