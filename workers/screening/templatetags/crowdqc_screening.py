"""Badges for verdicts and flags."""

from django import template
from django.utils.html import format_html, format_html_join

from workers.report.glossary import flag_term
from workers.screening.models import Verdict

register = template.Library()


@register.filter
def badge(verdict: Verdict | str) -> str:
    """Given a stored verdict, it also tells a proposal from an exclusion in force."""
    value = label = verdict if isinstance(verdict, str) else verdict.value
    if isinstance(verdict, Verdict) and value == "exclude":
        label = "excluded" if verdict.enforced else "exclude?"
    return format_html('<span class="qc-badge qc-{}">{}</span>', value, label.capitalize())


@register.filter
def flag_badges(flags: str) -> str:
    terms = map(flag_term, flags.split())
    return format_html_join(" ", '<span class="qc-badge" title="{1}">{0}</span>', terms)


@register.filter
def chance(probability: float | None) -> str:
    """A probability that never reads as a certainty."""
    if probability is None:
        return "–"
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"
