"""Choosing the method and its thresholds, with a look at who would change first."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from workers.platforms import roles
from workers.platforms.admin.fields import PercentField
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects import projects
from workers.projects.admin import pages
from workers.projects.models import Project
from workers.report.glossary import METHOD_TERMS
from workers.screening import standings
from workers.stats.policy import Policy


class PolicyForm(forms.Form):
    method = forms.ChoiceField(choices=[(method, term.name) for method, term in METHOD_TERMS.items()])
    required_accuracy = PercentField(
        label="Required accuracy",
        min_value=1,
        max_value=100,
        help_text="An honest worker below this is given easier work. The published methods exclude by it.",
    )
    exclude_above = PercentField(
        label="Propose exclusion from",
        min_value=50,
        max_value=99.99,
        help_text="For the mixture: how sure it must be that a worker is not reading.",
    )


@pages.project_page("methods/", "methods", tab="Methods", order=25)
def methods(request: HttpRequest, project: Project) -> HttpResponse:
    now = {
        name: field.prepare_value(getattr(project, name)) for name, field in PolicyForm.base_fields.items()
    }
    form = PolicyForm(now | (request.POST or request.GET).dict())
    context: dict[str, Any] = {"form": form, "terms": METHOD_TERMS}
    if form.is_valid() and (policy := Policy(**form.cleaned_data)) != project.policy:
        if request.method == "POST":
            roles.require(request, Right.OPERATE, project.platform_id)
            projects.update(project, Actor.of(request), request.POST.get("reason", ""), **vars(policy))
            messages.success(request, "The new settings are saved, and everyone is being screened by them.")
            return redirect(project)
        found, each = standings.moves(project, policy)
        moves = [move for move in found if not move.ruled]
        flows = Counter((move.before, move.after) for move in moves)
        context |= {
            "previewing": True,
            "each": each,
            "moved": each * len(moves),
            "ruled": each * (len(found) - len(moves)),
            "flows": [(flow, each * count) for flow, count in flows.most_common()],
            "page": Paginator(moves, 50).get_page(request.GET.get("page")),
        }
    return pages.render(request, project, "crowdqc/screening/methods.html", "Methods", **context)
