"""Lists of workers, with decisions in bulk: one project's, and the queue across projects."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from workers.platforms import home, roles
from workers.platforms.admin import base
from workers.platforms.admin.paging import page_of
from workers.platforms.admin.posted import posted_ids
from workers.platforms.roles import Right
from workers.projects.admin import pages
from workers.projects.models import Project
from workers.report.glossary import METHOD_TERMS, VERDICT_TERMS
from workers.screening import decisions
from workers.screening.admin.deciding import decide
from workers.screening.models import Standing, Verdict, VerdictChange
from workers.screening.models.verdicts import DISPUTED, METHOD_FIELDS, PROPOSED, REFERRED

PAGE_SIZE = 50

home.menu.append(home.Link(20, "Review", "admin:crowdqc_screening_verdict_changelist"))

_GROUPS: dict[str, dict[str, tuple[str, Q]]] = {
    "To do": {
        "proposed": ("Exclusions to review", PROPOSED),
        "referred": ("Patterns that need a person", REFERRED),
        "disputed": ("Decisions that new evidence disputes", DISPUTED),
    },
    "By verdict": {
        "all": ("Everyone", Q()),
        **{value: (term.name, Q(value=value)) for value, term in VERDICT_TERMS.items()},
        "ruled": ("Decided by an operator", ~Q(ruling="")),
        "flagged": ("With a flag", ~Q(flags="")),
        "rings": ("Sharing answers with others", Q(ring__gt=0)),
    },
    "Would be excluded by": {
        f"by-{method}": (METHOD_TERMS[method].name, Q(**{field: Standing.EXCLUDE}))
        for method, field in METHOD_FIELDS.items()
    },
    "Lost by the flat rule, kept by": {
        f"kept-{method}": (
            METHOD_TERMS[method].name,
            Q(by_gold=Standing.EXCLUDE) & ~Q(**{field: Standing.EXCLUDE}),
        )
        for method, field in METHOD_FIELDS.items()
        if method != "gold"
    },
}
_FILTERS = {name: condition for group in _GROUPS.values() for name, (_, condition) in group.items()}

_ORDERS = {
    "risk": ("Likeliest cheats first", [F("p_fraud").desc(nulls_last=True)]),
    "honest": ("Likeliest honest first", [F("p_fraud").asc(nulls_last=True)]),
    "ability": ("Ablest first", [F("ability").desc(nulls_last=True)]),
    "answers": ("Most answers first", [F("answers").desc()]),
    "recent": ("Latest change first", [F("changed_at").desc()]),
    # Ids belong to a platform, and this is the order of their index.
    "id": ("By id", [F("worker__platform_id").asc(), F("worker__external_id").asc()]),
}


def _choices(title: str) -> list[tuple[str, str]]:
    # A closed list shows only the chosen line, so a method's name needs its group's words too.
    prefix = f"{title} " if title.endswith(" by") else ""
    return [
        (name, prefix + (label.lower() if prefix else label)) for name, (label, _) in _GROUPS[title].items()
    ]


class FilterForm(forms.Form):
    q = forms.CharField(
        label="Worker id", required=False, widget=forms.SearchInput({"placeholder": "Worker id"})
    )
    show = forms.ChoiceField(required=False, choices=[(title, _choices(title)) for title in _GROUPS])
    order = forms.ChoiceField(required=False, choices=[(name, label) for name, (label, _) in _ORDERS.items()])

    def apply(self, verdicts: QuerySet[Verdict]) -> QuerySet[Verdict]:
        if not self.is_valid():
            return verdicts.none().order_by("pk")
        if search := self.cleaned_data["q"]:
            verdicts = verdicts.filter(worker__external_id__icontains=search)
        order = _ORDERS[self.cleaned_data["order"] or "risk"][1]
        return verdicts.filter(_FILTERS[self.cleaned_data["show"] or "all"]).order_by(*order, "pk")


@pages.project_page("workers/", "workers", tab="Workers", order=10)
def project_workers(request: HttpRequest, project: Project) -> HttpResponse:
    form = FilterForm({"show": "all"} | request.GET.dict())
    if request.method == "POST":
        roles.require(request, Right.OPERATE, project.platform_id)
        return _decide_in_bulk(request, form, project.verdicts.all())
    context = _context(request, form, project.verdicts.all())
    return pages.render(request, project, "crowdqc/screening/workers.html", "Workers", **context)


def review_queue(request: HttpRequest) -> HttpResponse:
    def verdicts(right: Right) -> QuerySet[Verdict]:
        projects = Project.objects.filter(platform__in=roles.platform_ids(request, right))
        return Verdict.objects.filter(project__in=projects.values("pk"))

    roles.require(request, Right.OPERATE if request.method == "POST" else Right.VIEW)
    form = FilterForm({"show": "all" if request.GET.get("q") else "proposed"} | request.GET.dict())
    if request.method == "POST":
        return _decide_in_bulk(request, form, verdicts(Right.OPERATE))
    context = _context(request, form, verdicts(Right.VIEW))
    may_operate = roles.holds(request, Right.OPERATE)
    return base.render(request, "crowdqc/screening/review.html", "Review", may_operate=may_operate, **context)


def _context(request: HttpRequest, form: FilterForm, verdicts: QuerySet[Verdict]) -> dict[str, Any]:
    # Sorting ids alone, and then fetching the page's rows, keeps wide rows and joins out of the sort.
    page = page_of(request, form.apply(verdicts).values_list("pk", flat=True), PAGE_SIZE)
    rows = Verdict.objects.select_related("worker", "project").defer("state").in_bulk(list(page))
    last = None
    if "decided" in request.GET:
        last = VerdictChange.objects.filter(user=request.user.pk, replaced__isnull=False).last()
    return {
        "form": form,
        "page": page,
        "rows": [rows[pk] for pk in page if pk in rows],
        "last_decision": last,
    }


def _decide_in_bulk(request: HttpRequest, form: FilterForm, allowed: QuerySet[Verdict]) -> HttpResponse:
    numbers = partial(posted_ids, request)
    query = request.GET.copy()
    query.pop("decided", None)
    if undone := VerdictChange.objects.filter(pk__in=numbers("undo"), verdict__in=allowed).first():
        decide(request, allowed.filter(pk__in=decisions.decided_together(undone)))
    elif "everything" in request.POST and numbers("everything") != [form.apply(allowed).count()]:
        messages.error(request, "Nothing was changed. The list is no longer the one you saw; check it again.")
    else:
        selected = (
            form.apply(allowed)
            if "everything" in request.POST
            else allowed.filter(pk__in=numbers("selected"))
        )
        if decide(request, selected) and request.POST["decision"] != "undo":
            query["decided"] = "1"
    return redirect(f"{request.path}?{query.urlencode()}")
