"""Merge each scope's segments into few packs, and take the terms of documents that have gone out of them.

No score changes by it. A merge never waits for a document's lock: if one of its documents changes, it is dropped.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import Count, QuerySet, Sum
from numpy.typing import NDArray

from accounts.locks import lock_until_commit
from documents.ingest import priority, steps
from documents.models import Document
from retrieval import locks
from retrieval.backends.postgres import packs
from retrieval.models import Index, Pack, PackedPosting, Posting, Segment, Span

FEWEST_SEGMENTS = 16  # in a scope, before they are worth a merge
MOST_SEGMENTS = 512  # in one merge
GROWTH = 3  # a pack is merged only into one this many times its size, so that a posting is seldom rewritten
LOCK = "packs"


class Overtaken(Exception):
    """A document changed while its postings were being merged."""


@dataclass(frozen=True)
class Plan:
    index_id: int
    scope_id: int
    segments: Sequence[Segment]
    pack_ids: Sequence[int]


def tidy() -> None:
    """Scrub and merge whatever is due, unless another process is doing so."""
    with steps.lease("merging") as held:
        while held:
            for pack_id in _unscrubbed():
                priority.give_way()
                _scrub(pack_id)
            if not sum(merge(index_id, scope_id) for index_id, scope_id in _due()):
                return


def scrub() -> None:
    """When this transaction commits, no pack holds a term of any document that has gone."""
    lock_until_commit(LOCK)
    for pack_id in _unscrubbed():
        _scrub(pack_id)


def _unscrubbed() -> set[int]:
    return set(Span.objects.filter(segment=None, scrubbed=False).values_list("pack", flat=True))


@transaction.atomic
def _scrub(pack_id: int) -> None:
    lock_until_commit(LOCK)
    spans = list(Span.objects.filter(pack=pack_id).order_by("first"))
    before = packs.lists_of_pack(pack_id)
    after = before.only(_living(spans))
    changed = [row for row, differs in zip(after.rows(), before.sizes != after.sizes, strict=True) if differs]
    PackedPosting.objects.filter(pack=pack_id, term__in=[term for term, _ in changed]).delete()
    packs.add_rows(pack_id, changed)
    Span.objects.filter(pk__in=[span.pk for span in spans if span.segment_id is None]).update(scrubbed=True)


def _living(spans: Sequence[Span]) -> NDArray[np.bool_]:
    """For each slot of a pack with these spans, whether its document is still there."""
    return np.repeat([span.segment_id is not None for span in spans], [span.chunk_count for span in spans]) > 0


def _unmerged() -> QuerySet[Segment]:
    return Segment.objects.filter(merged=False, scope__isnull=False, chunk_count__lte=packs.CAPACITY // GROWTH)


def _holes() -> Iterator[tuple[int, int, int, int, int]]:
    """For each pack with holes: its index, scope, id, slots and dead slots."""
    holes = Span.objects.filter(segment=None).values_list("pack__index", "pack__scope", "pack", "pack__chunk_count")
    return iter(holes.annotate(dead=Sum("chunk_count")))


def _due() -> list[tuple[int, int]]:
    """The (index, scope) pairs with many unmerged segments, or with a pack that is at least half holes."""
    crowded = _unmerged().values_list("index", "scope").annotate(count=Count("pk")).filter(count__gte=FEWEST_SEGMENTS)
    due = {(index, scope) for index, scope, _ in crowded}
    return sorted(due | {(index, scope) for index, scope, _, slots, dead in _holes() if 2 * dead >= slots})


def merge(index_id: int, scope_id: int) -> bool:
    """One bounded merge within a scope. False if nothing came of it."""
    priority.give_way()
    with suppress(Overtaken), transaction.atomic():
        locks.hold()
        lock_until_commit(LOCK)
        if Index.objects.filter(pk=index_id).exclude(state=Index.State.RETIRED).exists():
            plan = _plan(index_id, scope_id)
            if plan.segments or plan.pack_ids:
                _carry_out(plan)
                return True
    return False


def _plan(index_id: int, scope_id: int) -> Plan:
    """Choose what to merge: packs that are half holes, then segments, then the smallest packs."""
    sizes = dict(Pack.objects.filter(index=index_id, scope=scope_id).values_list("pk", "chunk_count"))
    chosen, segments, total = [], [], 0
    for _, _, pack_id, slots, dead in _holes():
        if pack_id in sizes:
            sizes[pack_id] -= dead
            if 2 * dead >= slots and total + sizes[pack_id] <= packs.CAPACITY:
                chosen.append(pack_id)
                total += sizes.pop(pack_id)
    for segment in _unmerged().filter(index=index_id, scope=scope_id).order_by("pk")[:MOST_SEGMENTS]:
        if total + segment.chunk_count <= packs.CAPACITY:
            segments.append(segment)
            total += segment.chunk_count
    smallest, taken = sorted(sizes, key=sizes.__getitem__), 0
    for count, pack_id in enumerate(smallest, 1):
        total += sizes[pack_id]
        if GROWTH * sizes[pack_id] <= total <= packs.CAPACITY:
            taken = count
    return Plan(index_id, scope_id, segments, chosen + smallest[:taken])


def _carry_out(plan: Plan) -> None:
    rows: dict[str, bytearray] = defaultdict(bytearray)
    slots, spans = np.empty(0, packs.SLOT), []
    for sources, more_slots, lists in _sources(plan):
        lists.entries["slot"] += len(slots)
        for term, data in lists.rows():
            rows[term] += data
        slots = np.concatenate([slots, more_slots])
        spans += sources
    _lock_unchanged([span.segment_id for span in spans if span.segment_id], plan.scope_id)
    Pack.objects.filter(pk__in=plan.pack_ids).only("pk").delete()
    Posting.objects.filter(segment__in=plan.segments).delete()
    Segment.objects.filter(pk__in=[segment.pk for segment in plan.segments]).update(merged=True)
    if spans:
        packs.write(plan.index_id, plan.scope_id, slots, spans, ((term, bytes(rows[term])) for term in sorted(rows)))


def _sources(plan: Plan) -> Iterator[tuple[list[Span], packs.Records, packs.Lists]]:
    """Each pack without its holes, and each segment: new spans, slots, and lists whose slots count from 0."""
    for pack in Pack.objects.filter(pk__in=plan.pack_ids):
        spans = list(pack.spans.order_by("first"))
        living = _living(spans)
        lists = packs.lists_of_pack(pack.pk).only(living)
        lists.entries["slot"] = (living.cumsum() - 1)[lists.entries["slot"]]
        kept = [_span(span.segment_id, span) for span in spans if span.segment_id]
        yield kept, np.frombuffer(pack.slots, packs.SLOT)[living], lists
    for segment in plan.segments:
        yield [_span(segment.pk, segment)], *packs.lists_of_segment(segment.pk, segment.chunk_count)


def _span(segment_id: int, counts: Span | Segment) -> Span:
    return Span(segment_id=segment_id, chunk_count=counts.chunk_count, term_count=counts.term_count)


def lock_idle_documents(segments: QuerySet[Segment]) -> set[UUID]:
    """Lock those of the segments' documents that nobody is changing. Returns their ids."""
    documents = Document.objects.filter(pk__in=segments.values("version__document")).order_by()
    return set(documents.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True))


def _lock_unchanged(segment_ids: Sequence[int], scope_id: int) -> None:
    """Lock the segments' documents without waiting. Raises Overtaken if one is locked, or a segment has changed."""
    segments = Segment.objects.filter(pk__in=segment_ids, scope=scope_id)
    locked = lock_idle_documents(segments)
    owners = list(segments.values_list("version__document", flat=True))
    if len(owners) != len(segment_ids) or not locked.issuperset(owners):
        raise Overtaken
