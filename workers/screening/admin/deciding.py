"""From a submitted form to a decision, for one worker or many."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest

from workers.formats.errors import InputError
from workers.formats.report import counted
from workers.platforms.audit import Actor
from workers.screening import decisions
from workers.screening.models import Verdict

# What was done, and to whom it does not apply.
_WORDS = {
    "confirm": ("Confirmed the verdict of", "had nothing to confirm"),
    "reinstate": ("Reinstated", "had no exclusion to lift"),
    "release": ("The screening again decides on", "had no operator’s decision"),
    "undo": ("Undid the last decision on", "had nothing to undo"),
}


def decide(request: HttpRequest, selected: QuerySet[Verdict]) -> int:
    """Carry out the posted `decision`, say what happened, and return to how many it applied.

    The decision is a key of `_WORDS`, or the verdict to set.
    """
    decision, reason = request.POST.get("decision", ""), request.POST.get("reason", "")
    chosen = selected.count()
    try:
        if not chosen:
            raise InputError("Choose at least one worker.")
        if not decision:
            raise InputError("Choose what to do.")
        if decision in _WORDS:
            done = getattr(decisions, decision)(selected, Actor.of(request), reason)
        else:
            done = decisions.override(selected, decision, Actor.of(request), reason)
    except InputError as problem:
        messages.error(request, f"Nothing was changed. {problem}")
        return 0
    did, skipped = _WORDS.get(decision, (f"Set the verdict to {decision} for", "already had that decision"))
    if done:
        messages.success(request, f"{did} {counted(done, 'worker')}.")
    if done < chosen:
        messages.warning(request, f"{counted(chosen - done, 'worker')} {skipped}.")
    return done
