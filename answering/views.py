"""The portal's ask page. Every fragment is rendered here, so escaping happens in one place."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET, require_POST
from rest_framework.exceptions import APIException

from accounts import audit
from accounts.authentication import user_of
from accounts.commands import in_words
from answering import records, requests
from answering.models import Snapshot
from answering.pipeline import Event, Run
from answering.streaming import stream
from documents import access, stats


@login_required
@require_GET
def ask_page(request: HttpRequest) -> HttpResponse:
    context = {"counts": stats.counts(access.readable(user_of(request))), "formats": requests.formats()}
    return render(request, "portal/ask.html", context)


def _options(request: HttpRequest) -> dict[str, object]:
    """A plain dict, in which an option that the form lacks keeps its default rather than count as unticked."""
    return {name: request.POST[name] for name in request.POST if request.POST[name] or name == "question"}


@login_required
@require_POST
def ask(request: HttpRequest) -> HttpResponseBase:
    try:
        run = Run(user_of(request), requests.parse(_options(request)))
    except APIException as error:
        return JsonResponse({"detail": in_words(error.detail)}, status=error.status_code)

    def shown(event: Event) -> Event:
        if event.name != "answer":
            return event
        html = render_to_string("portal/answer.html", {"answer": event.data}, request)
        return Event("answer", {"html": html, "conversation": event.data["conversation"]})

    return stream(run, shown)


@login_required
@require_POST
def found_anyway(request: HttpRequest, query_id: UUID) -> HttpResponse:
    user = user_of(request)
    snapshot = get_object_or_404(Snapshot, query=query_id, query__user=user)
    audit.record("refusal.opened", acting_user=user, target=query_id)
    return render(request, "portal/found.html", {"sources": records.found_for(user, snapshot)})
