"""Opening a worker's page by their link."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt

from workers.hits import links
from workers.hits.models import WorkerLink
from workers.projects.models import Project, Worker

View = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    token: str
    link: WorkerLink

    @property
    def worker(self) -> Worker:
        return self.link.worker

    def project(self, slug: str) -> Project:
        """One that the link opens."""
        for project in links.projects_of(self.link).filter(slug=slug):
            return project
        raise Http404

    def url(self, name: str, *captured: object) -> str:
        return reverse(f"crowdqc:work_{name}", args=[self.token, *captured])

    def go(self, name: str, *captured: object, query: str = "") -> HttpResponse:
        return see_other(self.url(name, *captured) + query)

    def show(self, template: str, **context: Any) -> HttpResponse:
        return show(self.request, template, token=self.token, **context)


def see_other(url: str) -> HttpResponse:
    return HttpResponseRedirect(url, status=303)


def show(request: HttpRequest, template: str, status: int = 200, **context: Any) -> HttpResponse:
    """A worker's page. Unlike the rest of the site, it may load a question's media from anywhere."""
    response = render(request, f"crowdqc/hits/work/{template}.html", context, status=status)
    own = urlsplit(static("crowdqc/work.css")).netloc or "'self'"
    response["Content-Security-Policy"] = (
        f"default-src 'none'; style-src {own}; script-src {own}; img-src 'self' https: http: data:; "
        "media-src 'self' https: http:; base-uri 'none'; frame-ancestors 'none'"
    )
    return response


def public_page(view: View) -> View:
    """For a page whose secret is in its address: it is neither cached, indexed nor named to other sites.

    No cookie grants anything here, so there is no request to forge.
    """

    @transaction.non_atomic_requests  # A host's ATOMIC_REQUESTS would take a HIT's locks out of order.
    @wraps(view)
    def guarded(request: HttpRequest, **captured: Any) -> HttpResponseBase:
        try:
            response = view(request, **captured)
        except Http404:
            response = show(request, "gone", status=404)
        response["Referrer-Policy"] = "no-referrer"
        response["Cache-Control"] = "private, no-store"
        response["X-Robots-Tag"] = "noindex"
        return response

    guarded.login_required = False  # type: ignore[attr-defined]  # For a host's LoginRequiredMiddleware.
    return csrf_exempt(guarded)


def worker_page(view: View) -> View:
    """Calls `view(visit, ...)`, with the project in place of a `slug` in the address."""

    @wraps(view)
    def opened(request: HttpRequest, token: str, **captured: Any) -> HttpResponseBase:
        link = links.find(token)
        if link is None:
            raise Http404
        visit = Visit(request, token, link)
        if "slug" in captured:
            captured["project"] = visit.project(captured.pop("slug"))
        return view(visit, **captured)

    return public_page(opened)
