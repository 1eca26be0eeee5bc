from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from accounts.admin import ReadOnlyAdmin
from accounts.authentication import user_of
from answering import records
from answering.models import Query, Snapshot
from answering.presenting import Json


def _with_text(search: Json, sources: dict[tuple[str, str], Json]) -> list[Json]:
    keyed = ((row, (row["document_id"], row["sha256"])) for row in search["passages"])
    return [row | {"source": sources[key]} for row, key in keyed if key in sources]


@admin.register(Query)
class QueryAdmin(ReadOnlyAdmin[Query]):
    list_display = ["at", "username", "question", "status", "format", "triage", "cached", "sure", "took"]
    list_filter = ["status", "format", "triage", "cached"]
    search_fields = ["username", "snapshot__question"]
    date_hierarchy = "at"
    change_form_template = "admin/answering/query.html"
    fields = ["at", "username", "question", "status", "sure", "settings", "model_names", "timings_ms"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Query]:
        return Query.objects.select_related("snapshot").defer("snapshot__answer", "snapshot__found", "snapshot__trace")

    def question(self, query: Query) -> str:
        return query.snapshot.question if hasattr(query, "snapshot") else "(erased)"

    @admin.display(description="confidence", ordering="confidence")
    def sure(self, query: Query) -> str:
        return f"{query.confidence:.0%}"

    def took(self, query: Query) -> str:
        return f"{query.timings_ms['total']:.0f} ms" if "total" in query.timings_ms else ""

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        user, query = user_of(request), context["original"]
        if snapshot := Snapshot.objects.filter(query=query).first():
            found = records.found_for(user, snapshot)
            by_digest = {(source["document_id"], records.text_digest(source["text"])): source for source in found}
            context["searches"] = [search | {"passages": _with_text(search, by_digest)} for search in query.searches]
            context["answer"] = records.answer_for(user, snapshot)
            context["withheld"] = records.WITHHELD if snapshot.answer and not context["answer"] else ""
            context["trace"] = snapshot.trace if len(found) == len(snapshot.found) else []
        return super().render_change_form(request, context, *args, **kwargs)
