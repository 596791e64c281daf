from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.http import HttpRequest

from workers.platforms import roles
from workers.platforms.admin.base import PlatformScopedAdmin
from workers.platforms.models import Membership, Platform
from workers.platforms.roles import Right


@admin.register(Platform)
class PlatformAdmin(PlatformScopedAdmin):
    introduction = "Each platform has its own team, projects and workers, and sees no other platform's."
    platform_path = "pk"
    change_right = Right.ADMINISTER
    list_display = ["name", "slug", "created_at"]
    search_fields = ["name", "slug"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return roles.is_superuser(request)

    def get_prepopulated_fields(self, request: HttpRequest, obj: Platform | None = None) -> dict[str, Any]:
        return {} if obj else {"slug": ["name"]}


class MembershipForm(forms.ModelForm):
    """Takes a typed user name: a list of users would show one platform the staff of another."""

    user = forms.ModelChoiceField(
        get_user_model()._default_manager.all(),
        to_field_name=get_user_model().USERNAME_FIELD,
        widget=forms.TextInput,
        label="User name",
        help_text="An existing account with staff status. The site's superuser makes accounts.",
        error_messages={"invalid_choice": "No account has this user name."},
    )

    class Meta:
        model = Membership
        fields = ["platform", "user", "role"]


@admin.register(Membership)
class MembershipAdmin(PlatformScopedAdmin):
    introduction = "Who works on which platform, and in what role."
    view_right = add_right = change_right = delete_right = action_right = Right.ADMINISTER
    list_display = ["user", "platform", "role"]
    list_filter = ["role", "platform"]

    def get_form(self, request: HttpRequest, obj: Membership | None = None, *args: Any, **kwargs: Any) -> Any:
        if obj is None:
            kwargs["form"] = MembershipForm
        return super().get_form(request, obj, *args, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Membership | None = None) -> list[str]:
        return ["platform", "user"] if obj else []
