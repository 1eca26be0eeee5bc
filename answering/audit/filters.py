"""What narrows the audit log, the same in the admin, in exports and on the command line."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar
from uuid import UUID

from django import forms
from django.contrib.postgres.expressions import ArraySubquery
from django.core.exceptions import ValidationError
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from accounts.models import AuditEvent, User
from answering.models import Query
from documents import access

R = TypeVar("R", Query, AuditEvent)


def _day(label: str) -> forms.DateField:
    errors = {"invalid": "Write the date as 2031-04-30."}
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}), error_messages=errors)


class Filters(forms.Form):
    """All are optional. `outcome`, `triage` and `words` narrow questions, and `action` narrows events."""

    user = forms.CharField(required=False, max_length=150)
    since = _day("From")
    until = _day("To")
    document = forms.CharField(
        required=False, max_length=1000, widget=forms.TextInput({"placeholder": "id, or part of a path"})
    )
    outcome = forms.ChoiceField(required=False, choices=[("", "Any"), *Query.Status.choices])
    triage = forms.BooleanField(label="Triage only", required=False)
    words = forms.CharField(label="Question contains", required=False, max_length=200)
    action = forms.CharField(
        required=False, max_length=40, widget=forms.TextInput({"placeholder": "review, document.deleted"})
    )

    @classmethod
    def checked(cls, given: "Filters | Mapping[str, Any]") -> "Filters":
        filters = given if isinstance(given, Filters) else cls(given)
        if not filters.is_valid():
            raise ValidationError([f"{name}: {text}" for name, texts in filters.errors.items() for text in texts])
        return filters

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("until", "The last day lies before the first.")

    def summary(self) -> dict[str, str]:
        """For the record of a look. Words and paths may be a document's own, so only their use is noted."""
        given = {name: str(value) for name, value in self.cleaned_data.items() if value}
        private = {"words"} | (set() if _uuid(given.get("document", "")) else {"document"})
        return {name: "(text)" if name in private else value for name, value in given.items()}

    def questions(self, viewer: User) -> QuerySet[Query]:
        given, queries = self.cleaned_data, self._by_user_and_date(Query.objects.all())
        if given["outcome"]:
            queries = queries.filter(status=given["outcome"])
        if given["triage"]:
            queries = queries.filter(triage=True)
        if given["document"]:
            # Looked for in the record itself, which outlives its text.
            shapes = [json.dumps([{"passages": [{"document_id": str(pk)}]}]) for pk in self._documents(viewer)]
            queries = queries.filter(RawSQL("searches @> ANY(%s::jsonb[])", [shapes], BooleanField()))
        if given["words"]:
            queries = queries.filter(snapshot__question__icontains=given["words"])
            if not viewer.is_superuser:  # or a search could spell out a question that is withheld
                readable = ArraySubquery(access.readable(viewer).order_by().values("pk"))
                queries = queries.filter(snapshot__documents__contained_by=readable)
        return queries

    def events(self, viewer: User) -> QuerySet[AuditEvent]:
        given, events = self.cleaned_data, self._by_user_and_date(AuditEvent.objects.all())
        if given["action"]:
            events = events.filter(action__startswith=given["action"].lower())
        return events.filter(target__in=self._documents(viewer)) if given["document"] else events

    def _by_user_and_date(self, records: QuerySet[R]) -> QuerySet[R]:
        lookups = {"user": "username__iexact", "since": "at__date__gte", "until": "at__date__lte"}
        given = self.cleaned_data
        return records.filter(**{lookup: given[name] for name, lookup in lookups.items() if given[name]})

    def _documents(self, viewer: User) -> list[UUID]:
        wanted = self.cleaned_data["document"]
        if pk := _uuid(wanted):
            return [pk]
        return list(access.readable(viewer).filter(path__icontains=wanted).values_list("pk", flat=True))


def _uuid(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None
