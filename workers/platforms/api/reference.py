"""The schema and its Swagger page. Neither needs a key."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe
from rest_framework.request import Request
from rest_framework.response import Response

from workers.platforms.addresses import absolute
from workers.platforms.api.views import OpenView


class SchemaView(OpenView):
    def get(self, request: Request) -> Any:
        from workers.platforms.api.schema import document  # Slow to import, and seldom wanted.

        root = reverse("crowdqc:api_root").removesuffix("/")
        paths = {root + path: operations for path, operations in document()["paths"].items()}
        return Response(document() | {"paths": paths})


class RootView(OpenView):
    def get(self, request: Request) -> Any:
        return Response(
            {name: absolute(request, reverse(f"crowdqc:api_{name}")) for name in ("docs", "schema")}
        )


@login_not_required
@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "crowdqc/platforms/api_docs.html")
