"""The pages on which a keeper lists pins, and selects the passage for one."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.authentication import user_of
from accounts.models import User
from answering.models import Pin
from answering.pins import access, actions
from answering.results import Json
from documents.access import document_for, readable
from documents.outages import SearchUnavailable
from inference.errors import SetupError, TooLong
from retrieval.search import search
from retrieval.serializers import LONGEST_QUESTION, cleaned, sources_of

PAGE_SIZE = 50
SUGGESTED = 6  # passages
PINNED = "The answer is pinned. Those who may read the document now get it."


class PinForm(forms.Form):
    questions = forms.CharField(error_messages={"required": "Write the question that the quote answers."})
    document = forms.UUIDField(error_messages={"required": "Choose the document in which the quote stands."})
    quote = forms.CharField(error_messages={"required": "Select the sentences that answer, or paste them."})
    section = forms.CharField(required=False)
    answer = forms.UUIDField(required=False)


@login_required
@require_GET
def everything(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    access.require(user)
    pins = access.kept_by(user).select_related("keeper").order_by(F("lapsed_at").desc(nulls_last=True), "-verified_at")
    for word in cleaned(request.GET.get("q", "")).split()[:20]:
        pins = pins.filter(questions__icontains=word) | pins.filter(quote__icontains=word)
    page = Paginator(pins, PAGE_SIZE).get_page(request.GET.get("page"))
    documents = readable(user).in_bulk([pin.document_id for pin in page])
    rows = [(pin, documents.get(pin.document_id)) for pin in page]
    return render(request, "portal/pins/list.html", {"page": page, "rows": rows})


@login_required
@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, pin_id: UUID | None = None) -> HttpResponse:
    """A new pin starts from `q`, and from the `answer` and `document` that it is about."""
    user = user_of(request)
    pin = access.pin_for(user, pin_id) if pin_id else None
    access.require(user)
    if request.method == "POST":
        given = request.POST.dict()
    elif pin:
        given = {"questions": "\n".join(pin.questions), "document": str(pin.document_id)}
        given |= {"quote": pin.quote, "section": pin.section}
    else:
        given = request.GET.dict() | {"questions": request.GET.get("q", "")}
    form, problems = PinForm(given), list[str]()
    form.is_valid()
    if request.method == "POST" and "find" not in request.POST:
        problems = [str(text) for texts in form.errors.values() for text in texts] or _save(user, pin, form)
        if not problems:
            messages.success(request, PINNED)
            return redirect("inbox" if request.GET.get("next") == reverse("inbox") else "pins")
    context = {"pin": pin, "given": given, "problems": problems} | _suggestions(user, given, form)
    return render(request, "portal/pins/edit.html", context, status=400 if problems else 200)


def _save(user: User, pin: Pin | None, form: PinForm) -> list[str]:
    given = form.cleaned_data
    chosen = {"document": document_for(user, given["document"]), "questions": given["questions"].splitlines()}
    chosen |= {"quote": given["quote"], "section": given["section"]}
    try:
        if pin:
            actions.change(pin, acting_user=user, **chosen)
        else:
            actions.add(answer_id=given["answer"], acting_user=user, **chosen)
    except ValidationError as error:
        return error.messages
    return []


def _suggestions(user: User, given: dict[str, str], form: PinForm) -> Json:
    words = cleaned(given.get("words") or given["questions"].partition("\n")[0] if "questions" in given else "")
    try:
        sources = sources_of(search(user, words[:LONGEST_QUESTION], top_k=SUGGESTED)) if words else []
    except SearchUnavailable:  # a 503, and not an empty list
        raise
    except (TooLong, SetupError):
        sources = []
    chosen = readable(user).filter(pk=named).first() if (named := form.cleaned_data.get("document")) else None
    paths = {str(chosen.pk): chosen.path} if chosen else {}
    return {"sources": sources, "chosen": chosen, "paths": paths | {s["document_id"]: s["path"] for s in sources}}


@login_required
@require_POST
def delete(request: HttpRequest, pin_id: UUID) -> HttpResponse:
    user = user_of(request)
    actions.delete(access.pin_for(user, pin_id), acting_user=user)
    messages.success(request, "The pin is deleted.")
    return redirect("pins")
