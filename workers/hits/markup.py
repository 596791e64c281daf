"""Requesters' Markdown as HTML that is safe on a worker's page."""

import re
import string
from functools import cache

import nh3
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def to_html(text: str) -> SafeString:
    """HTML in the text is shown as text. Headings move down, under those of the page."""
    parser, cleaner = _tools()
    tokens = parser.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, max(int(token.tag[1]), 2) + 1)}"
    return mark_safe(cleaner.clean(parser.renderer.render(tokens, parser.options, {})))


def literal(text: str) -> str:
    """Markdown that shows this text as it is."""
    return _PUNCTUATION.sub(r"\\\g<0>", re.sub(r"(?m)^[ \t]+", "", text))


@cache
def _tools() -> tuple[MarkdownIt, nh3.Cleaner]:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    cleaner = nh3.Cleaner(
        url_schemes={"http", "https", "mailto"},
        link_rel="noopener noreferrer",
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )
    return parser, cleaner
