"""Downloads and charts."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from workers.formats.writing import csv_chunks


def csv_download(name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> StreamingHttpResponse:
    """Stream rows, such as those of `values_list(...).iterator()`, as a spreadsheet-safe file."""
    response = StreamingHttpResponse(csv_chunks(header, rows), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


def chart(request: HttpRequest, draw: Callable[[Literal["light", "dark"]], str]) -> HttpResponse:
    """The image that `crowdqc/admin/chart.html` asks for. `draw` turns a theme into SVG."""
    response = HttpResponse(draw("dark" if request.GET.get("theme") == "dark" else "light"), "image/svg+xml")
    response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    return response
