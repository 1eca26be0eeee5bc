"""The library: every document that the user may read, its state, and uploads."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from accounts.authentication import user_of
from accounts.models import User
from documents import access, actions, stats
from documents.forms import UploadForm
from documents.models import Document, Trust

PAGE_SIZE = 50
MOST_CHOICES = 30
BUSY = Q(status__in=Document.BUSY)
STATES = {
    "ready": ("Ready", Q(status=Document.Status.READY)),
    "busy": ("Being read", BUSY),
    "failed": ("Failed", Q(status=Document.Status.FAILED)),
    "skipped": ("Skipped", Q(status=Document.Status.SKIPPED)),
    "held": ("Held for review", Q(held_count__gt=0)),
    "retired": ("Not in force", Q(in_force=False)),
}
ORDERS = {"path": ("By path", ["path", "pk"]), "newest": ("Newest first", ["-created_at", "pk"])}


def tags_in_use(user: User) -> list[str]:
    names = access.readable(user).exclude(scope__tags=None).values_list("scope__tags__name", flat=True)
    return list(names.order_by("scope__tags__name").distinct())


class Filters(forms.Form):
    q = forms.CharField(required=False)
    tag = forms.CharField(required=False)
    state = forms.ChoiceField(required=False, choices=[(name, label) for name, (label, _) in STATES.items()])
    trust = forms.ChoiceField(required=False, choices=Trust)
    order = forms.ChoiceField(required=False, choices=[(name, label) for name, (label, _) in ORDERS.items()])

    def apply(self, documents: QuerySet[Document]) -> QuerySet[Document]:
        if not self.is_valid():
            return documents.none()
        given = self.cleaned_data
        for word in given["q"].split()[:20]:
            documents = documents.filter(Q(title__icontains=word) | Q(path__icontains=word))
        if given["tag"]:
            documents = documents.filter(scope__tags__name=given["tag"])
        if given["state"]:
            documents = documents.filter(STATES[given["state"]][1])
        if given["trust"]:
            documents = documents.filter(trust=given["trust"])
        return documents.order_by(*ORDERS[given["order"] or "path"][1])


def upload_form(user: User) -> UploadForm | None:
    return UploadForm(user=user) if user.has_perm("documents.add_document") else None


@login_required
@require_GET
def library(request: HttpRequest) -> HttpResponse:
    user, filters = user_of(request), Filters(request.GET)
    readable = access.readable(user)
    documents = filters.apply(readable).prefetch_related("scope__tags")
    counts = stats.counts(readable)
    context: dict[str, Any] = {
        "filters": filters,
        "page": Paginator(documents, PAGE_SIZE).get_page(request.GET.get("page")),
        "counts": counts,
        "busy": counts["queued"] + counts["processing"],
    }
    if request.headers.get("X-Requested-With") == "fetch":
        return render(request, "portal/library/list.html", context)
    return render(
        request, "portal/library/page.html", context | {"tags": tags_in_use(user), "upload": upload_form(user)}
    )


@login_required
@require_GET
def choices(request: HttpRequest) -> HttpResponse:
    """The documents that a question can be limited to."""
    searched = access.searched(access.readable(user_of(request)))
    found = list(Filters(request.GET).apply(searched)[: MOST_CHOICES + 1])
    context = {"documents": found[:MOST_CHOICES], "more": len(found) > MOST_CHOICES, "searched": True}
    return render(request, "portal/ask/choices.html", context)


@login_required
@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    access.require(user, "add")
    with transaction.atomic():
        form = UploadForm(request.POST, request.FILES, user=user)
        if not form.is_valid():
            faults = (f"{form[name].label}: {' '.join(map(str, errors))}" for name, errors in form.errors.items())
            return JsonResponse({"detail": " ".join(faults)}, status=400)
        given = form.cleaned_data
        for file in given["uploads"]:
            actions.upload(file, scope=given["tags"], trust=given["trust"], acting_user=user)
    return HttpResponse(status=204)


@login_required
@require_POST
def retry(request: HttpRequest, document_id: UUID) -> HttpResponse:
    user = user_of(request)
    try:
        actions.retry(access.document_for(user, document_id, to="change"), acting_user=user)
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect("library")
