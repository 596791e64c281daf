"""Finds every page and form of the admin by following it as a browser would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from django.urls import Resolver404, resolve


@dataclass
class Form:
    method: str
    address: str
    values: dict = field(default_factory=dict)
    choices: list = field(default_factory=list)
    """Each (name, value) that a button, a radio button or a list offers."""

    def submissions(self):
        return [self.values, *(self.values | {name: value} for name, value in self.choices)]


class Page(HTMLParser):
    def __init__(self, address, html):
        super().__init__()
        self.address, self.links, self.forms = address, [], []
        self._form = self._list = None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind, value = given.get("name"), given.get("type", ""), given.get("value") or ""
        if target := given.get({"a": "href", "img": "src"}.get(tag, "data-job")):
            self.links.append(urljoin(self.address, target))
        if tag == "form":
            self._form = Form(
                given.get("method", "get").lower(), urljoin(self.address, given.get("action") or "")
            )
            self.forms.append(self._form)
        elif self._form is None or kind == "file":
            return
        elif tag == "select":
            self._list = name
        elif tag == "option":
            self._form.values.setdefault(self._list, value)
            self._form.choices.append((self._list, value))
        elif name and (tag == "button" or kind in ("radio", "submit")):
            self._form.choices.append((name, value))
        elif name and tag in ("input", "textarea"):
            self._form.values.setdefault(name, value or ("" if kind in ("hidden", "date", "number") else "e"))

    def handle_endtag(self, tag):
        if tag == "form":
            self._form = None


def route(address):
    """The name of the admin view at an address; None for anything else."""
    try:
        match = resolve(urlsplit(address).path)
    except Resolver404:
        return None
    return match.url_name if match.namespace == "admin" else None


def crawl(client, *starts):
    """The addresses to get and the (address, data) to post: each kind, for two objects at most."""
    waiting, pages, posts, seen = list(starts), [], {}, {}
    while waiting:
        address = waiting.pop(0)
        path, query = urlsplit(address).path, parse_qsl(urlsplit(address).query)
        name = route(address)
        if name is None or not (name.startswith("crowdqc") or address in starts):
            continue
        if name.endswith("download"):
            name = path.rpartition("/")[2]
        # A page is new if it is, or has a filter value that is; numbers and dates count as one value.
        traits = {
            (name, key, value if value.replace("-", "").replace("_", "").isalpha() else "")
            for key, value in query
        }
        fresh = {trait for trait in traits if trait not in seen}
        paths = seen.setdefault(name, set())
        if not (fresh or (path not in paths and len(paths) < 2)):
            continue
        paths.add(path)
        seen.update(dict.fromkeys(fresh))
        pages.append(address)
        reply = client.get(address, follow=True)
        assert reply.status_code == 200, address
        if not reply["Content-Type"].startswith("text/html"):
            reply.getvalue()
            continue
        page = Page(reply.redirect_chain[-1][0] if reply.redirect_chain else address, reply.text)
        waiting += page.links
        for form in page.forms:
            for data in form.submissions():
                if form.method == "get":
                    waiting.append(f"{urlsplit(form.address).path}?{urlencode(data)}")
                elif (route(form.address) or "").startswith("crowdqc"):
                    chosen = frozenset(
                        each for each in data.items() - form.values.items() if not each[1].isdigit()
                    )
                    posts.setdefault((route(form.address), frozenset(data), chosen), (form.address, data))
    return pages, list(posts.values())
