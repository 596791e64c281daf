"""The model page: how well a version does, what it looks for, what audits find, and the other versions."""

from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from scipy.special import betaincinv

from tasks_moderation import retraining
from tasks_moderation.admin.pages import desk_page, render
from tasks_moderation.models import Desk, Label, Posting
from workers.platforms.admin.responses import chart
from workers.platforms.audit import Actor
from workers.platforms.roles import Right

CHARTS = {"roc": "ROC curve", "precision-recall": "Precision and recall", "workload": "Review workload"}
FEATURES_SHOWN = 10


@desk_page("model/", "model")
def model(request: HttpRequest, desk: Desk) -> HttpResponse:
    versions = list(desk.classifiers.all())
    live = next((each for each in versions if each.pk == desk.live_id), None)
    shown = next((each for each in versions if str(each.version) == request.GET.get("version")), live)
    return render(
        request,
        desk,
        "model",
        "Model",
        "model",
        versions=versions,
        shown=shown,
        charts=CHARTS.items(),
        features=_features(shown.summary["top_features"] if shown else []),
        needed=retraining.labels_needed(desk),
        audits=_audits(desk),
        job=retraining.latest_job(desk),
    )


def _features(top: list[dict[str, Any]]) -> dict[str, list[tuple[str, float]]]:
    """The strongest words and the strongest facts, each as a share of the first of its kind."""
    kinds = {
        kind: [each for each in top if each["kind"] == kind][:FEATURES_SHOWN] for kind in ("word", "fact")
    }
    return {
        kind: [(each["text"], each["weight"] / max(one["weight"] for one in some)) for each in some]
        for kind, some in kinds.items()
        if some
    }


def _audits(desk: Desk) -> dict[str, Any]:
    """The share of allowed postings that are improper, with the top of its exact 95% interval."""
    counts = dict(desk.postings.filter(audited=True).values_list("label").annotate(Count("pk")))
    missed, clean = counts.get(Label.IMPROPER, 0), counts.get(Label.PROPER, 0)
    if not missed + clean:
        return {}
    share, allowed = missed / (missed + clean), desk.postings.filter(status=Posting.Status.ALLOWED).count()
    return {
        "decided": missed + clean,
        "missed": missed,
        "share": share,
        "at_most": betaincinv(missed + 1, clean, 0.975) if clean else 1.0,
        "allowed": allowed,
        "estimate": share * allowed,
    }


@desk_page("model/<int:version>/<slug:name>.svg", "chart")
def model_chart(request: HttpRequest, desk: Desk, version: int, name: str) -> HttpResponse:
    from tasks_moderation.admin import charts  # It loads matplotlib, which is slow.

    summary = get_object_or_404(desk.classifiers, version=version).summary
    if name not in CHARTS or not summary["roc"]:
        raise Http404
    return chart(request, lambda theme: charts.draw(name, CHARTS[name], summary, theme))


@desk_page("model/train/", "train", Right.OPERATE)
@require_POST
def train(request: HttpRequest, desk: Desk) -> HttpResponse:
    retraining.request(desk)
    return redirect(desk.url("model"))


@desk_page("model/<int:version>/live/", "go_live", Right.OPERATE)
@require_POST
def go_live(request: HttpRequest, desk: Desk, version: int) -> HttpResponse:
    classifier = get_object_or_404(desk.classifiers, version=version)
    retraining.go_live(classifier, Actor.of(request))
    messages.success(request, f"{classifier} is live. Undecided postings are being scored again.")
    return redirect(desk.url("model"))
