"""Matching ids and labels that a spreadsheet or a person has spelled a little differently."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from decimal import Context, Decimal

from workers.formats.errors import InputError, quoted
from workers.formats.report import counted


def loose(name: str) -> str:
    """What is left of an id or label without its case, spacing, number format and order of choices."""
    name = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    if re.fullmatch(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,3})?", name):
        return str(Decimal(name.replace(",", ".")).normalize(Context(prec=len(name))))
    parts = re.split(r" ?[|;,] ?", name)
    return "|".join(sorted(map(loose, parts))) if len(parts) > 1 else name


def respellings(names: Iterable[str], known: Collection[str], what: str) -> dict[str, str]:
    """For each name that is not known, the one known name that differs only as `loose` allows.

    A known name that is also among `names` stands for itself alone. Several matches are an error.
    """
    names, known = set(names), set(known)
    if not (unknown := names - known):
        return {}
    similar = defaultdict(list)
    for name in sorted(known if what == "label" else known - names):
        similar[loose(name)].append(name)
    matches = {name: similar[key] for name in sorted(unknown) if (key := loose(name)) in similar}
    for name, found in matches.items():
        if len(found) > 1:
            raise InputError(f"The {what} {name!r} could be any of {quoted(found)}. Spell it as one of them.")
    return {name: found[0] for name, found in matches.items()}


def respelled(what: str, changes: Mapping[str, str]) -> str:
    old, new = next(iter(changes.items()))
    return f"Matched {counted(len(changes), what)} with another spelling, such as {old!r} to {new!r}."
