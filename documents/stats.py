from django.db.models import Count, Q, QuerySet, Sum

from documents.models import Document


def counts(documents: QuerySet[Document]) -> dict[str, int]:
    """Files that were skipped are counted apart, since they are no documents."""
    totals = documents.aggregate(
        documents=Count("pk", ~Q(status=Document.Status.SKIPPED)),
        chunks=Sum("chunk_count", default=0),
        held=Sum("held_count", default=0),
        **{status: Count("pk", Q(status=status)) for status in Document.Status.values},
    )
    return dict(totals)
