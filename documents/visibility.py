"""Keep what searches can find in step with each document's tags, dates and successor."""

from django.db import transaction
from django.db.models import F, Q
from django.dispatch import Signal
from django.utils import timezone

from documents.models import Chunk, Document, Scope

# Sent with `version_id` inside the changing transaction, so that the indexes copy their chunks' scopes.
scopes_changed = Signal()


def touch(*scope_ids: int) -> None:
    """Outdate every cached answer of those who read these scopes."""
    for scope_id in sorted(set(scope_ids)):
        Scope.objects.filter(pk=scope_id).update(revision=F("revision") + 1)


def apply(document: Document) -> None:
    """Call it with the document locked, after any change to it."""
    if document.current_id:
        chunks = Chunk.objects.filter(version=document.current_id)
        chunks.filter(held=False).update(scope=document.scope_id if document.in_force else None)
        chunks.filter(held=True).update(scope=None)
        scopes_changed.send(Document, version_id=document.current_id)
    touch(document.scope_id)


def lapsed() -> Q:
    """Not yet effective, or replaced by a successor that is."""
    today = timezone.localdate()
    succeeded = Q(successor__current__isnull=False) & (
        Q(successor__effective_date__isnull=True) | Q(successor__effective_date__lte=today)
    )
    return Q(effective_date__gt=today) | succeeded


def settle() -> None:
    """Bring into force, or out of it, the documents whose day has come."""
    dated = Document.objects.filter(Q(effective_date__isnull=False) | Q(successor__isnull=False) | Q(in_force=False))
    wrong = dated.filter(lapsed(), in_force=True) | dated.filter(in_force=False).exclude(lapsed())
    for document_id in wrong.values_list("pk", flat=True):
        with transaction.atomic():
            if document := Document.objects.select_for_update().filter(pk=document_id).first():
                save(document)


def save(document: Document) -> None:
    """Save a locked document, and apply the change to searches."""
    document.save()
    document.in_force = not Document.objects.filter(lapsed(), pk=document.pk).exists()
    document.save(update_fields=["in_force"])
    apply(document)
