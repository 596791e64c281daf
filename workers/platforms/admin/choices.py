"""Choosing a platform in a form."""

from django import forms
from django.http import HttpRequest

from workers.platforms import roles
from workers.platforms.models import Platform
from workers.platforms.roles import Right


def platform_field(request: HttpRequest, right: Right = Right.OPERATE) -> forms.ModelChoiceField:
    """The platforms on which the user holds a right. With only one, the field is filled in and hidden."""
    if roles.is_superuser(request):
        # The first operator of an empty site should not have to learn what a platform is.
        if not Platform.objects.exists():
            Platform.objects.get_or_create(slug="main", defaults={"name": "Main platform"})
        platforms = Platform.objects.all()
    else:
        platforms = Platform.objects.filter(pk__in=roles.platform_ids(request, right))
    if len(platforms) == 1:
        return forms.ModelChoiceField(platforms, initial=platforms[0], widget=forms.HiddenInput)
    return forms.ModelChoiceField(platforms)
