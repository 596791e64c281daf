"""Reading the rows that a hand-made form names."""

from django.http import HttpRequest


def posted_ids(request: HttpRequest, name: str) -> list[int]:
    """The whole numbers posted under a name; anything else cannot be a row, and is left out."""
    return [int(each) for each in request.POST.getlist(name) if each.isdecimal() and len(each) < 19]
