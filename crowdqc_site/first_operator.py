"""Making the first account, through a link that only whoever started the site has seen."""

from django.contrib.auth import get_user_model, login
from django.contrib.auth.forms import BaseUserCreationForm
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from workers.platforms.admin.base import render


def path() -> str | None:
    """Where to make the first account; None once there is one."""
    return None if get_user_model().objects.exists() else reverse("first_operator", args=[_token()])


@never_cache
@sensitive_post_parameters()
@transaction.atomic
def page(request: HttpRequest, token: str) -> HttpResponse:
    if not constant_time_compare(token, _token()):
        raise Http404
    if path() is None:
        return redirect("admin:index")
    form: BaseUserCreationForm = BaseUserCreationForm(request.POST or None)
    form.fields["username"].help_text = form.fields["password2"].help_text = ""
    form.fields["password1"].help_text = "At least 8 characters, and not a common one."
    if not form.is_valid():
        return render(request, "crowdqc/site/first_operator.html", "Welcome to crowdqc", form=form)
    form.instance.is_staff = form.instance.is_superuser = True
    login(request, form.save(), "django.contrib.auth.backends.ModelBackend")
    return redirect("admin:index")


def _token() -> str:
    return salted_hmac(__name__, "", algorithm="sha256").hexdigest()[:32]
