"""The address that Label Studio's webhooks are sent to."""

import json

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from workers.formats.errors import InputError
from workers.projects.label_studio import events, links, mirroring
from workers.projects.models import LabelStudioLink

MAX_BYTES = 32 * 2**20
"""Label Studio sends up to 5,000 annotations at once, with their tasks."""


@login_not_required
@csrf_exempt
@require_POST
def webhook(request: HttpRequest, project_id: int) -> JsonResponse:
    link = links.find(project_id, request.headers.get("Authorization", "").removeprefix("Bearer ").strip())
    if link is None:
        error = "The Authorization header must be “Bearer” and this link's token."
        return JsonResponse({"error": error}, status=401, headers={"WWW-Authenticate": "Bearer"})
    body = request.read(MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        return _refuse(link, f"The event is over {MAX_BYTES // 2**20} MB. Upload an export instead.", 413)
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        return _refuse(link, "The event is not JSON.")
    try:
        event = events.read(payload)
        mirroring.apply(link, event)
    except InputError as problem:
        return _refuse(link, str(problem))
    return JsonResponse({"saved": len(event.saved), "deleted": len(event.deleted)})


def _refuse(link: LabelStudioLink, problem: str, status: int = 400) -> JsonResponse:
    # Label Studio shows a refusal to nobody, so the operator's pages have to.
    LabelStudioLink.objects.filter(pk=link.pk).update(problem=problem, heard_at=timezone.now())
    return JsonResponse({"error": problem}, status=status)
