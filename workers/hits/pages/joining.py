"""The page behind a project's entry link."""

import secrets

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse

from workers.formats.errors import InputError
from workers.hits import entry, links
from workers.hits.pages.visits import public_page, see_other, show

_COOKIE = "crowdqc_entry"
_COOKIE_SECONDS = 90 * 24 * 3600
_SHORTEST_SECRET = 32


@public_page
def join(request: HttpRequest, key: str) -> HttpResponse:
    """Only the button takes a place, so that a chat app's preview of the link cannot use up an id."""
    settings = entry.find(key)
    if settings is None:
        raise Http404
    project, error = settings.project, ""
    participant = request.POST.get("participant", request.GET.get(settings.entry_parameter, "")).strip()
    # The form carries the secret too, so a double click is harmless even where cookies are off.
    browser = request.COOKIES.get(_COOKIE) or request.POST.get("browser", "")
    if len(browser) < _SHORTEST_SECRET or not (browser.isascii() and browser.isalnum()):
        browser = secrets.token_hex(_SHORTEST_SECRET // 2)
    link = entry.returning(project, participant, browser)
    if link is None and request.method == "POST":
        try:
            link = entry.admit(settings, participant, browser)
        except InputError as problem:
            error = str(problem)
    if link:
        response = see_other(reverse("crowdqc:work_project", args=[links.token(link), project.slug]))
    else:
        # A panel's placeholder that was never filled in is not an id.
        shown = participant if error or entry.PARTICIPANT_ID.fullmatch(participant) else ""
        response = show(request, "join", project=project, participant=shown, browser=browser, error=error)
    response.set_cookie(
        _COOKIE,
        browser,
        _COOKIE_SECONDS,
        path=request.path,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response
