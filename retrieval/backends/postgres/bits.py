"""Vector search by signs: only the chunks whose ceiling could beat the best found are scored exactly.

Which those are follows from the asker's chunks alone, and from no order or grouping of them.
"""

from typing import NamedTuple

import numpy as np
from django.conf import settings
from numpy.typing import NDArray
from pgvector import HalfVector

from inference.runtime import Floats
from retrieval.backends import axes, signs
from retrieval.backends.postgres import signing
from retrieval.backends.postgres.packs import fetch
from retrieval.filters import SearchFilter
from retrieval.models import Index, Pack

FEWEST_ROWS = 25_000  # that the asker may read; below this the exact scan is quick enough
POOL = 40  # times the limit: the highest ceilings, among which the first round is chosen
FIRST_ROUND = 4  # times the limit: the highest fine ceilings there, whose cosines set the bar for all others
MOST_RESCORED = 0.1  # of the asker's chunks; fetching more, one by one, takes longer than the exact scan

# One statement, so that the packs and the unmerged segments are of one moment.
_VISIBLE = """
    WITH packs AS (
        SELECT key::text, chunk_count - coalesce(holes.chunks, 0) AS chunks, coalesce(holes.spans, '') AS holes
        FROM retrieval_pack p LEFT JOIN (
            SELECT pack_id, sum(chunk_count) AS chunks, md5(string_agg(id::text, ' ' ORDER BY id)) AS spans
            FROM retrieval_span WHERE segment_id IS NULL GROUP BY pack_id
        ) holes ON pack_id = p.id WHERE index_id = %(index)s AND scope_id = {scopes}
    ), loose AS (
        SELECT id, chunk_count AS chunks FROM retrieval_segment
        WHERE index_id = %(index)s AND scope_id = {scopes} AND NOT merged
    )
    SELECT * FROM (
        SELECT key, holes, chunks, NULL::bytea FROM packs
        UNION ALL
        SELECT NULL, NULL, coalesce(sum(chunks), 0), coalesce(string_agg(data, ''), '')
        FROM loose LEFT JOIN retrieval_segmentsigns ON segment_id = id
    ) parts
    WHERE (SELECT sum(chunks) FROM (SELECT chunks FROM packs UNION ALL SELECT chunks FROM loose) c) >= %(fewest)s
"""
_OF_PACK = """
    SELECT coalesce(string_agg(data, ''), '') FROM retrieval_span JOIN retrieval_segmentsigns USING (segment_id)
    WHERE pack_id = (SELECT id FROM retrieval_pack WHERE key = %s::uuid)
"""
# The subquery and the sum leave the planner nothing but the primary key.
_RESCORED = """
    SELECT chunk_id, inner_product(embedding, %(query)s::halfvec) AS cosine FROM {vectors}
    WHERE chunk_id = ANY((SELECT %(chunks)s::bigint[])::bigint[]) AND scope_id + 0 = {scopes}
    ORDER BY cosine DESC, chunk_id LIMIT %(limit)s
"""


class Part(NamedTuple):
    chunks: NDArray[np.int64]
    signs: signs.Signs


_remembered: dict[str, tuple[str, Part]] = {}  # by a pack's key: a digest of its holes, and all but them


def search(index: Index, query: Floats, reach: SearchFilter, limit: int) -> list[tuple[int, float]] | None:
    """Like `vectors.scan`, but it can miss a chunk. None where the exact scan is called for."""
    directions = axes.stored(index)
    if settings.RAG_VECTOR_SEARCH == "exact" or reach.versions is not None or directions is None:
        return None
    parts = _visible(index, reach, directions.shape[1])
    if not parts:
        return None
    probe = signs.probe(query, directions)
    ceilings = [probe.ceilings(part.signs) for part in parts]
    most = MOST_RESCORED * sum(map(len, ceilings))
    if not 0 < FIRST_ROUND * limit <= most:
        return None

    def reaching(bar: float) -> tuple[NDArray[np.int64], Floats]:
        """The chunks whose ceilings do, with their fine ceilings."""
        places = [np.flatnonzero(each >= bar) for each in ceilings]
        columns = zip(*((part.chunks, *part.signs) for part in parts), strict=True)
        chunks, *fields = (np.hstack([own.take(at, -1) for own, at in zip(c, places, strict=True)]) for c in columns)
        return chunks, probe.fine_ceilings(signs.Signs(*fields))

    chunks, fine = reaching(_lowest_of_highest(np.concatenate(ceilings), POOL * limit))
    if len(first := chunks[fine >= _lowest_of_highest(fine, FIRST_ROUND * limit)]) > most:
        return None
    if len(best := _rescored(index, query, reach, limit, first)) < limit:
        return None
    chunks, fine = reaching(bar := best[-1][1])
    if len(first) + len(others := np.setdiff1d(chunks[fine >= bar], first, assume_unique=True)) > most:
        return None
    best += _rescored(index, query, reach, limit, others) if len(others) else []
    return sorted(best, key=lambda hit: (-hit[1], hit[0]))[:limit]


def _lowest_of_highest(numbers: Floats, count: int) -> float:
    """The lowest of the `count` highest. That of a sample is no higher, and so rules out most at little cost."""
    if len(sample := numbers[::16]) > count:
        numbers = numbers[numbers >= _lowest_of_highest(sample, count)]
    place = max(len(numbers) - count, 0)
    return float(np.partition(numbers, place)[place])


def _rescored(
    index: Index, query: Floats, reach: SearchFilter, limit: int, chunks: NDArray[np.int64]
) -> list[tuple[int, float]]:
    """The scopes are checked again, so that nothing but the vector's own row decides who gets it."""
    listed = f"{{{','.join(map(str, chunks.tolist()))}}}"
    values = {"query": HalfVector(query).to_text(), "chunks": listed, "limit": limit, **reach.parameters()}
    return fetch(_RESCORED.format(vectors=index.vector_table, scopes=reach.scopes_sql), values)


def _visible(index: Index, reach: SearchFilter, width: int) -> list[Part]:
    """The signs of all that the asker may read. Nothing if that is little, or if any of it has no signs yet."""
    values = {"index": index.pk, "fewest": FEWEST_ROWS, **reach.parameters()}
    parts = []
    for key, holes, count, data in fetch(_VISIBLE.format(scopes=reach.scopes_sql), values):
        part = _of_pack(key, holes, count, width) if key else _part(data, count, width)
        if part is None:
            return []
        parts.append(part)
    return parts


def _of_pack(key: str, holes: str, count: int, width: int) -> Part | None:
    global _remembered
    known = _remembered.get(key)
    if known and known[0] == holes:
        return known[1]
    [[data]] = fetch(_OF_PACK, [key])
    if part := _part(data, count, width):
        existing = set(map(str, Pack.objects.values_list("key", flat=True)))
        _remembered = {other: kept for other, kept in _remembered.items() if other in existing} | {key: (holes, part)}
    return part


def _part(data: bytes, count: int, width: int) -> Part | None:
    """None if signs are missing, as they also are when a pack has just changed."""
    layout = signing.layout(width)
    if len(data) != count * layout.itemsize:
        return None
    records = np.frombuffer(data, layout)
    return Part(records["chunk"].copy(), signs.Signs(*(records[name].T.copy() for name in signs.Signs._fields)))
