"""Removing workers' addresses, e-mails and places before anything is kept."""

from dataclasses import replace
from hashlib import sha256

import polars as pl

from workers.formats import columns
from workers.formats.tables import Table

_WHOSE = (
    "",
    "worker",
    "annotator",
    "user",
    "participant",
    "contributor",
    "recipient",
    "location",
    "assignment",
)
_WHAT = (
    *("ip", "ipaddress", "email", "emailaddress", "mail", "address", "streetaddress", "phone", "phonenumber"),
    *("city", "region", "country", "countryofresidence", "location", "latitude", "longitude"),
    *("zip", "zipcode", "postcode", "postalcode", "firstname", "lastname", "fullname"),
)
_NAMES = {whose + what for whose in _WHOSE for what in _WHAT} | {"turkleusername"}
_EMAIL = r"[^\s@]+@[^\s@]+\.\w+"
_ADDRESS = rf"^({_EMAIL}|(\d{{1,3}}\.){{3}}\d{{1,3}}|([0-9a-fA-F]{{0,4}}:){{3,7}}[0-9a-fA-F]{{1,4}})$"
_SAMPLE = 1000


def without_personal_data(table: Table) -> Table:
    """Drop the columns that are named as personal or that hold e-mail or IP addresses.

    The platform's own ids are kept whatever they look like, since verdicts must name someone. Label Studio
    writes e-mails in place of its ids in some exports, and those become `pseudonym`s.
    """
    needed = {table.find(*names) for names in (columns.WORKER, columns.QUESTION, columns.LABEL, columns.GOLD)}
    personal = [name for name in table.header if name not in needed and _is_personal(table.frame[name])]
    frame = table.frame.drop(personal)
    if table.find("annotation_id") and (annotator := table.find("annotator")):
        people = frame[annotator].unique()
        if emails := people.filter(people.str.contains(_EMAIL)).to_list():
            frame = frame.with_columns(frame[annotator].replace(emails, [*map(pseudonym, emails)]))
    return replace(table, frame=frame, dropped=[*table.dropped, *personal])


def pseudonym(email: str) -> str:
    return "annotator-" + sha256(email.casefold().encode()).hexdigest()[:12]


def _is_personal(cells: pl.Series) -> bool:
    if columns.key(cells.name) in _NAMES:
        return True
    sample = cells.filter(cells != "").head(_SAMPLE)
    return sample.str.contains(_ADDRESS).sum() > len(sample) / 2
