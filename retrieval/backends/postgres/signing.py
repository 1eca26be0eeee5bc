"""Store the signs of each segment's vectors: with the segment, or later for an index that was built without them."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from documents.ingest import priority, steps
from inference.runtime import Floats
from retrieval import locks
from retrieval.backends import axes, signs
from retrieval.backends.postgres.merging import lock_idle_documents
from retrieval.backends.postgres.packs import fetch
from retrieval.models import Index, Segment, SegmentSigns

SEGMENTS = 100  # in one transaction
VECTORS = 512  # encoded at once

# Held chunks are left out, as they are from the postings.
_VECTORS = """
    SELECT s.id, s.chunk_count, (SELECT data FROM retrieval_segmentsigns WHERE segment_id = s.id), (
        SELECT coalesce(string_agg(int8send(c.id) || halfvec_send(v.embedding), '' ORDER BY c.id), '')
        FROM documents_chunk c JOIN {vectors} v ON v.chunk_id = c.id
        WHERE c.version_id = s.version_id AND c.index_id = s.index_id AND NOT c.held
    ) FROM retrieval_segment s WHERE s.id = ANY(%s)
"""


def layout(width: int) -> np.dtype[np.void]:
    """Of one chunk in `SegmentSigns.data`."""
    words, along = np.dtype(("<u8", (signs.word_count(width),))), np.dtype(("<f4", (signs.AXES,)))
    fields = zip(("chunk", *signs.Signs._fields), ("<i8", words, along, "<f4", words, "<f4"), strict=True)
    return np.dtype(list(fields))


def _encoded(sent: bytes, directions: Floats) -> bytes:
    width = directions.shape[1]
    rows = np.frombuffer(sent, [("chunk", ">i8"), ("head", "V4"), ("vector", ">f2", (width,))])
    records = np.empty(len(rows), layout(width))
    records["chunk"] = rows["chunk"]
    for start in range(0, len(rows), VECTORS):
        batch = slice(start, start + VECTORS)
        for name, columns in signs.encode(rows["vector"][batch], directions)._asdict().items():
            records[name][batch] = columns.T
    return records.tobytes()


def _due(index: Index, segment_ids: Sequence[int]) -> list[tuple[int, bytes | None, bytes]]:
    """Each segment that has all its vectors, with the signs that it has and those that it should have."""
    directions = axes.stored(index)
    if directions is None or not segment_ids:
        return []
    size, found = layout(directions.shape[1]).itemsize, []
    for segment_id, count, stored, sent in fetch(_VECTORS.format(vectors=index.vector_table), [list(segment_ids)]):
        if len(data := _encoded(sent, directions)) == count * size:
            found.append((segment_id, stored, data))
    return found


def write(index: Index, segments: QuerySet[Segment]) -> None:
    """For those that have none. The caller holds their documents' locks."""
    lacking = list(segments.filter(signs=None).values_list("pk", flat=True))
    SegmentSigns.objects.bulk_create(SegmentSigns(segment_id=pk, data=data) for pk, _, data in _due(index, lacking))


def fill() -> None:
    """Write all that are missing, from the stored vectors. A document that is being changed waits for the next call."""
    with steps.lease("signing") as held:
        for index in Index.objects.exclude(state=Index.State.RETIRED) if held else ():
            lacking = list(index.segments.filter(signs=None).order_by("pk").values_list("pk", flat=True))
            for start in range(0, len(lacking), SEGMENTS):
                priority.give_way()
                axes.fix(index)
                _fill(index, Segment.objects.filter(pk__in=lacking[start : start + SEGMENTS]))


@transaction.atomic
def _fill(index: Index, segments: QuerySet[Segment]) -> None:
    locks.hold()
    if Index.objects.filter(pk=index.pk).exclude(state=Index.State.RETIRED).exists():
        write(index, segments.filter(version__document__in=lock_idle_documents(segments)))


def count_wrong(index: Index, segment_ids: Sequence[int]) -> int:
    """How many of these segments have other signs than their vectors give."""
    return sum(stored not in (None, data) for _, stored, data in _due(index, segment_ids))
