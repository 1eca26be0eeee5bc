"""Errors name their cause: as JSON with a `detail` under the API, as a page elsewhere."""

import logging
import sys
from typing import Any

from django.core.exceptions import SuspiciousOperation, ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.views import exception_handler

from accounts import branding
from accounts.commands import in_words
from answering.formats.llm.client import LlmUnavailable
from documents import outages
from inference.errors import SetupError, TooLong
from retrieval.slots import Overloaded

logger = logging.getLogger(__name__)
RETRY = {"Retry-After": "5"}


def api_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError):
        error = exceptions.ParseError(" ".join(error.messages))
    elif isinstance(error, TooLong):
        error = exceptions.ParseError(str(error))
    elif isinstance(error, RecursionError):
        error = exceptions.ParseError("The request is nested too deeply.")
    elif isinstance(error, exceptions.ValidationError):
        return Response({"detail": in_words(error.detail), "fields": error.detail}, 400)
    elif isinstance(error, Overloaded):
        reply = {"detail": str(error), "code": error.default_code}
        return Response(reply, 503, headers={"Retry-After": str(error.wait)})
    elif isinstance(error, LlmUnavailable):
        return Response({"detail": str(error), "code": "llm_unavailable"}, 503)
    elif isinstance(error, SetupError) and not isinstance(error, outages.SearchUnavailable):
        return Response({"detail": str(error)}, 503)
    elif not isinstance(error, exceptions.APIException) and (outage := outages.behind(error)):
        logger.error("A request failed: %s", error)
        return Response(outage._asdict(), 503, headers=RETRY)
    return exception_handler(error, context)


def _outage_reply(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    if outage := outages.behind(error):
        response = _reply(request, 503, "Not available just now", outage.detail, code=outage.code)
        response["Retry-After"] = RETRY["Retry-After"]
        return response
    return None


def _reply(request: HttpRequest, status: int, title: str, detail: str, **more: str) -> HttpResponse:
    if (
        request.path.startswith(("/api/", "/v1/", "/scim/", "/mcp"))
        or request.headers.get("X-Requested-With") == "fetch"
    ):
        return JsonResponse({"detail": detail, **more}, status=status)
    look = branding.context(request) if status in (403, 404) else {}  # with other errors the database may be down
    return HttpResponse(render_to_string("error.html", {"title": title, "detail": detail} | look), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    causes = {
        "DisallowedHost": (
            "This server does not answer under this address. "
            "Set RAG_PUBLIC_URL to it, or add its host to RAG_ALLOWED_HOSTS, and restart."
        ),
        "RequestDataTooBig": "The request is too large.",
        "TooManyFieldsSent": "Send at most 1,000 fields at once.",
        "TooManyFilesSent": "Send at most 1,000 files at once.",
    }
    known = isinstance(exception, SuspiciousOperation) and causes.get(type(exception).__name__)
    detail = known or "The request could not be understood."
    # Django reports a session that could not be saved as deleted, so check for an outage first.
    return _outage_reply(request, exception) or _reply(request, 400, "Bad request", detail)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _reply(request, 403, "Not allowed", str(exception) or "You may not do this. Ask an admin.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _reply(request, 404, "Not found", "There is nothing at this address, or nothing that you may read.")


def server_error(request: HttpRequest) -> HttpResponse:
    detail = "The server failed, and its log says why. Try again."
    return _outage_reply(request, sys.exception()) or _reply(request, 500, "Something went wrong", detail)
