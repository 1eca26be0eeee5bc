"""What a browser sees of a start: a page of its own until the database is open, then a notice on every page."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET

from accounts.acting import View
from operations.addresses import is_loopback
from operations.server import admission, health, startup


def context(request: HttpRequest) -> dict[str, Any]:
    """For every template."""
    if not (steps := startup.steps()):
        return {}
    # A cause may name a proxy or a folder, so it is for admins, and for whoever sits at this machine.
    is_proxied = settings.RAG_PUBLIC_URL or settings.RAG_TRUSTED_PROXY or "X-Forwarded-For" in request.headers
    is_here = not is_proxied and is_loopback(request.META.get("REMOTE_ADDR", ""))
    is_admin = hasattr(request, "user") and request.user.is_superuser
    return {"first_start": {"steps": steps, "with_causes": is_here or is_admin}}


@require_GET
def notice(request: HttpRequest) -> HttpResponse:
    return HttpResponse(render_to_string("starting/notice.html", context(request)))


def until_the_database_is_open(view: View) -> View:
    """Answer every request without the database, which the middleware further in would need."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if startup.database_open.is_set():
            return view(request)
        request.get_host()  # raises for a name that is not ours
        headers = {"Retry-After": str(admission.NotReady.wait)}
        if request.path == "/api/v1/health":
            return JsonResponse(health.report(), status=503, headers=headers)
        if "text/html" not in request.headers.get("Accept", ""):
            return admission.refusal(request, admission.StillStarting)
        page = render_to_string("starting/page.html", context(request))
        return HttpResponse(page, status=503, headers=headers | {"Refresh": "2"})

    return middleware
