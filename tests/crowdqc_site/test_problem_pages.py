from django.test import Client


def test_an_operator_is_shown_the_way_home_and_a_stranger_is_not(operator, client):
    assert "Go to the home page" in operator.get("/admin/nowhere/").text
    lost = client.get("/nowhere/")
    assert (lost.status_code, '/admin/"' in lost.text) == (404, False)


def test_a_stale_form_says_what_to_do(db):
    reply = Client(enforce_csrf_checks=True).post("/admin/login/")
    assert (reply.status_code, "reload the page" in reply.text) == (403, True)
