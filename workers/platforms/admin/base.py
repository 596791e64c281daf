"""The base of every crowdqc admin: it keeps each operator to their own platforms and role."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import get_fields_from_path
from django.db import models
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.http import url_has_allowed_host_and_scheme

from workers.formats.errors import InputError
from workers.platforms import audit, roles
from workers.platforms.roles import Right


class ScopedFilter(admin.RelatedFieldListFilter):
    """Offers only the related objects that the operator may see."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[tuple[Any, Any]]:
        related = model_admin.admin_site.get_model_admin(field.related_model)
        return [(each.pk, str(each)) for each in related.get_queryset(request)]


class PlatformScopedAdmin(admin.ModelAdmin):
    """Scopes lists, filters, choices, actions and pages by `platform_path` and the operator's role.

    A right of None means that nobody may. Actions need `permissions=["view"]` to be open to every
    role; otherwise they need `action_right` on each selected row.
    """

    platform_path = "platform"
    view_right = Right.VIEW
    add_right: Right | None = None
    change_right: Right | None = None
    delete_right: Right | None = None
    action_right = Right.OPERATE

    change_list_template = "crowdqc/admin/change_list.html"
    change_form_template = "crowdqc/admin/change_form.html"
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    list_per_page = 50
    introduction = ""
    """A sentence above the list."""

    def scoped(self, request: HttpRequest, rows: models.QuerySet, right: Right) -> models.QuerySet:
        if roles.is_superuser(request):
            return rows
        return rows.filter(**{f"{self.platform_path}__in": roles.platform_ids(request, right)})

    def platform_id_of(self, obj: models.Model) -> int:
        *way, last = self.platform_path.split("__")
        return obj.pk if last == "pk" else getattr(reduce(getattr, way, obj), f"{last}_id")

    def get_queryset(self, request: HttpRequest) -> models.QuerySet:
        return self.scoped(request, super().get_queryset(request), self.view_right)

    def find(self, request: HttpRequest, pk: int | str, right: Right | None = None) -> Any:
        """The object for a custom page: 404 on another platform, 403 without the right."""
        obj = self.get_object(request, str(pk))
        if obj is None:
            raise Http404
        roles.require(request, right or self.view_right, self.platform_id_of(obj))
        return obj

    def _holds(self, request: HttpRequest, right: Right | None, obj: models.Model | None = None) -> bool:
        return right is not None and roles.holds(request, right, self.platform_id_of(obj) if obj else None)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self._holds(request, self.view_right)

    def has_view_permission(self, request: HttpRequest, obj: models.Model | None = None) -> bool:
        return self._holds(request, self.view_right, obj)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self._holds(request, self.add_right)

    def has_change_permission(self, request: HttpRequest, obj: models.Model | None = None) -> bool:
        return self._holds(request, self.change_right, obj)

    def has_delete_permission(self, request: HttpRequest, obj: models.Model | None = None) -> bool:
        return self._holds(request, self.delete_right, obj)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        def is_relation(entry: Any) -> bool:
            return isinstance(entry, str) and get_fields_from_path(self.model, entry)[-1].is_relation

        return [
            (each, ScopedFilter) if is_relation(each) else each for each in super().get_list_filter(request)
        ]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if self.admin_site.is_registered(db_field.related_model):
            related = self.admin_site.get_model_admin(db_field.related_model)
            if isinstance(related, PlatformScopedAdmin):
                rows = kwargs.get("queryset", related.get_queryset(request))
                right = self.change_right or self.add_right or self.view_right
                kwargs["queryset"] = related.scoped(request, rows, right)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        if self._holds(request, self.action_right):
            return actions
        return {name: action for name, action in actions.items() if action and _only_reads(action[0])}

    def response_action(self, request: HttpRequest, queryset: models.QuerySet) -> Any:  # type: ignore[override]
        actions = self.get_actions(request)
        chosen = [actions[name][0] for name in request.POST.getlist("action") if name in actions]
        if not all(map(_only_reads, chosen)):
            # A user can be an operator on one platform and read-only on another.
            allowed = self.scoped(request, queryset, self.action_right)
            selected = queryset
            if request.POST.get("select_across", "0") == "0":
                selected = queryset.filter(pk__in=request.POST.getlist(admin.helpers.ACTION_CHECKBOX_NAME))
            if self.scoped(request, selected, self.action_right).count() < selected.count():
                messages.warning(request, "Rows on platforms where your role is too low are left alone.")
            queryset = allowed
        return super().response_action(request, queryset)

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        title = str(self.opts.verbose_name_plural)
        context = {"title": title[:1].upper() + title[1:], "introduction": self.introduction}
        return super().changelist_view(request, context | (extra_context or {}))

    def log_addition(self, request: HttpRequest, obj: models.Model, message: Any) -> Any:
        self._audit(request, obj, "Added")
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: models.Model, message: Any) -> Any:
        entry = super().log_change(request, obj, message)
        self._audit(request, obj, "Changed", entry.get_change_message())
        return entry

    def log_deletions(self, request: HttpRequest, queryset: models.QuerySet) -> Any:
        for obj in queryset:
            self._audit(request, obj, "Deleted")
        return super().log_deletions(request, queryset)

    def _audit(self, request: HttpRequest, obj: models.Model, verb: str, reason: str = "") -> None:
        action = f"{verb} {self.opts.verbose_name}"
        audit.record(self.platform_id_of(obj), audit.Actor.of(request), action, str(obj), reason)

    def route(self, route: str, view: Callable[..., HttpResponseBase], name: str) -> URLPattern:
        """A custom page for `get_urls`, reversed as `admin:crowdqc_<name>`. Bad input becomes a message."""

        def guarded(request: HttpRequest, **kwargs: Any) -> Any:
            roles.require(request, self.view_right)
            try:
                return view(request, **kwargs)
            except InputError as problem:
                messages.error(request, f"Nothing was changed. {problem}")
                back = request.headers.get("Referer", "") if request.method == "POST" else ""
                return redirect(
                    back if url_has_allowed_host_and_scheme(back, request.get_host()) else "admin:index"
                )

        return path(route, self.admin_site.admin_view(guarded), name=f"crowdqc_{name}")


def _only_reads(action: Any) -> bool:
    return list(getattr(action, "allowed_permissions", ())) == ["view"]


def render(request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
    """A page inside the admin. Its template extends `crowdqc/admin/page.html`."""
    request.current_app = admin.site.name
    return TemplateResponse(request, template, admin.site.each_context(request) | {"title": title} | context)
