"""Which documents answers cite, and which they never do."""

from collections import Counter

from django.db.models import Func, JSONField, QuerySet

from accounts.models import User
from answering.insights import asked
from documents import access
from documents.models import Document

MOST = 25
_CITED = Func(
    "answer",
    template="jsonb_path_query_array(%(expressions)s, '$.sources[*] ? (@.cited == true).document_id')",
    output_field=JSONField(),
)


def report(viewer: User, period: int) -> tuple[list[tuple[Document, int]], QuerySet[Document]]:
    """The most cited documents with their number of answers, and those that could have been cited and were not."""
    cited = asked.snapshots(period).order_by().annotate(cited=_CITED).values_list("cited", flat=True)
    times = Counter(document for documents in cited.iterator() for document in set(documents))
    readable = access.readable(viewer)
    counted = [(document, times[str(document.pk)]) for document in readable.filter(pk__in=times)]
    never = access.searched(readable).exclude(pk__in=times).order_by("created_at", "path")
    return sorted(counted, key=lambda pair: -pair[1])[:MOST], never
