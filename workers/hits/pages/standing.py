"""A worker's standing, in words meant for them.

The screening's own reasons count gold questions, and an operator's are private notes, so neither is shown.
"""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from workers.hits.models import Participation
from workers.screening.models import Standing, Verdict


@dataclass(frozen=True)
class Words:
    tone: str
    title: str
    text: str
    may_appeal: bool = False


def describe(verdict: Verdict, place: Participation) -> Words:
    """An exclusion that no person has confirmed reads as probation, which is how it is routed."""
    if verdict.enforced:
        text = _("The work that you have done stays on your record. If we got this wrong, please tell us.")
        return Words(
            "stopped", _("No more HITs in this project"), f"{_cause(verdict)} {text}", may_appeal=True
        )
    if place.sent_to_id:
        text = _(
            "The team thinks that another project will suit you better. Your work here stays on your record."
        )
        return Words("fitted", _("Moved to another project"), text, may_appeal=True)
    if place.redirected or verdict.value == Standing.REDIRECT:
        text = (
            _("The team has chosen more approachable questions for you in this project.")
            if place.redirected
            else _(
                "We can see that you work carefully. Some questions here are hard, so for now you get the "
                "more approachable ones. Harder ones come back as you go on."
            )
        )
        return Words("fitted", _("Questions chosen to suit you"), text, may_appeal=True)
    if verdict.value == Standing.RETAIN:
        return Words(
            "good", _("In good standing"), _("Thank you for your careful work. You can take any HIT here.")
        )
    text = _(
        "Everyone starts here. Take your time and answer as well as you can. Nobody gets everything right."
    )
    return Words("new", _("Getting to know your work"), text)


def _cause(verdict: Verdict) -> str:
    if verdict.ruling and verdict.ruled_against != Standing.EXCLUDE:
        return _("A person on the project’s team made this decision.")
    flags = verdict.flags.split()
    if "constant" in flags:
        cause = _("You chose the same option for nearly every question.")
    elif "copying" in flags:
        cause = _("Your answers, mistakes included, were very like those of other accounts.")
    elif "too_fast" in flags:
        cause = _("Your answers came very quickly, and too few of them matched the answers that we expected.")
    else:
        cause = _("Too few of your answers matched the answers that we expected.")
    who = _("A person has confirmed this.") if verdict.ruling else _("This was decided automatically.")
    return f"{cause} {who}"
