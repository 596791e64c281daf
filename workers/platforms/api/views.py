"""The base of every endpoint. It takes nothing from a host's `REST_FRAMEWORK` settings."""

from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import Http404
from django.urls import resolve
from django.utils.cache import add_never_cache_headers
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from workers.platforms.api import access, errors
from workers.platforms.api.errors import Refusal
from workers.platforms.audit import Actor
from workers.platforms.encoding import to_json
from workers.platforms.models import ApiKey, Platform


class JsonRenderer(BaseRenderer):
    media_type, format, charset = "application/json", "json", None

    def render(self, data: Any, *context: Any, **more: Any) -> bytes:
        return b"" if data is None else to_json(data).encode()


class AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class OpenView(APIView):
    """Answers in JSON, errors included, and asks for no key."""

    authentication_classes = permission_classes = throttle_classes = parser_classes = ()
    renderer_classes = (JsonRenderer,)
    content_negotiation_class = AlwaysJson
    metadata_class = versioning_class = None
    schema = None  # Keeps these views out of a host's own schema.
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]

    @classmethod
    def as_view(cls, **arguments: Any) -> Any:
        # Each change has a transaction of its own, which a host's ATOMIC_REQUESTS would only lengthen.
        return transaction.non_atomic_requests(super().as_view(**arguments))

    def get_exception_handler(self) -> Any:
        return errors.respond

    def perform_authentication(self, request: Request) -> None:
        """A caller is a key, never one of the site's users."""

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        raise Refusal(405, f"This address takes {', '.join(self.allowed_methods)}, not {request.method}.")

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        add_never_cache_headers(response)
        return super().finalize_response(request, response, *args, **kwargs)


class ApiView(OpenView):
    """Needs a key, and sees only that key's platform. Each method is declared with `@operation`."""

    tag: str
    """Its heading in the schema."""
    key: ApiKey

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.key = access.authenticate(request)
        access.count_request(self.key)

    @property
    def platform(self) -> Platform:
        return self.key.platform

    @property
    def actor(self) -> Actor:
        return Actor(f"API key {self.key}")

    def locate(self, arguments: dict[str, Any]) -> None:
        """Turn the address's arguments into objects, before the body is read."""

    def find(self, rows: QuerySet[Any] | type[Model], via: str = "platform", **lookup: Any) -> Any:
        """The one row that matches on the key's platform, reached `via` that path, or a 404."""
        rows = rows if isinstance(rows, QuerySet) else rows._default_manager.all()
        try:
            return rows.get(**{via: self.platform}, **lookup)
        except ObjectDoesNotExist:
            raise Http404(f"There is no such {rows.model._meta.verbose_name} on this platform.") from None


class UnknownAddress(OpenView):
    """Last among the API's routes."""

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not request.path_info.endswith("/"):
            # Django would redirect, which turns most clients' POST into a GET.
            meant = resolve(f"{request.path_info}/", getattr(request, "urlconf", None))
            if meant.url_name != request.resolver_match.url_name:
                return meant.func(request, **meant.kwargs)
        return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise Refusal(404, "The API has no such address. Its reference is at docs/, under the API's root.")
