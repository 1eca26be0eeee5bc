"""Okapi BM25 (Lucene's form) over packed postings. Every statistic comes from the asker's scopes alone."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from retrieval.models import Index, Posting, Segment
from retrieval.reach import Reach

K1 = 1.2
B = 0.75
POSTING = np.dtype([("chunk", "<i8"), ("frequency", "<u2"), ("length", "<u2")])
MOST = 2**16 - 1

# One statement, so that the totals and the postings are of one moment.
_QUERY = """
    WITH segments AS NOT MATERIALIZED (
        SELECT * FROM retrieval_segment WHERE index_id = %(index)s AND scope_id = ANY(%(scopes)s)
        AND (%(versions)s::bigint[] IS NULL OR version_id = ANY(%(versions)s))
    )
    SELECT NULL, NULL, sum(chunk_count), sum(term_count) FROM segments
    UNION ALL
    SELECT term, string_agg(data, ''::bytea), NULL, NULL FROM retrieval_posting
    WHERE index_id = %(index)s AND term = ANY(%(terms)s) AND scope_id = ANY(%(scopes)s)
    AND (%(versions)s::bigint[] IS NULL OR segment_id IN (SELECT id FROM segments))
    GROUP BY term
"""


def idf(chunks: int, holding: int) -> float:
    return math.log(1 + (chunks - holding + 0.5) / (holding + 0.5))


def saturation(frequency: NDArray[np.float64], relative_length: NDArray[np.float64]) -> NDArray[np.float64]:
    return frequency / (frequency + K1 * (1 - B + B * relative_length))


def write_segment(index: Index, version_id: int, chunks: Iterable[tuple[int, list[str]]]) -> None:
    """Store the postings of a version's chunks, given as ids with terms. Nobody finds them until they get a scope."""
    postings: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
    lengths = []
    for chunk_id, terms in chunks:
        lengths.append(len(terms))
        for term, frequency in Counter(terms).items():
            postings[term].append((chunk_id, min(frequency, MOST), min(len(terms), MOST)))
    Segment.objects.filter(index=index, version=version_id).delete()
    segment = Segment.objects.create(
        index=index, version_id=version_id, chunk_count=len(lengths), term_count=sum(lengths)
    )
    statement = f"COPY {Posting._meta.db_table} (segment_id, index_id, term, data) FROM STDIN"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        for term, rows in postings.items():
            copy.write_row((segment.pk, index.pk, term, np.array(rows, POSTING).tobytes()))


def search(index: Index, terms: Sequence[str], reach: Reach, limit: int) -> list[tuple[int, float]]:
    """The best chunks' ids and scores. Ties go to the older chunk, an order that no hidden document can shift."""
    with connection.cursor() as cursor:
        cursor.execute(_QUERY, {"index": index.pk, "terms": list(terms), **reach._asdict()})
        rows = cursor.fetchall()
    chunk_count, term_count = next((int(row[2] or 0), int(row[3] or 0)) for row in rows if row[0] is None)
    # Terms are summed in a fixed order, so that not even the last bit of a score depends on how rows are stored.
    lists = [np.frombuffer(data, POSTING) for _, data in sorted(row[:2] for row in rows if row[0] is not None)]
    if not lists:
        return []
    weights = np.concatenate([np.full(len(found), idf(chunk_count, len(found))) for found in lists])
    postings = np.concatenate(lists)
    weights *= saturation(postings["frequency"].astype(np.float64), postings["length"] * (chunk_count / term_count))
    ids, slots = np.unique(postings["chunk"], return_inverse=True)
    scores = np.bincount(slots, weights)
    return [(int(ids[at]), float(scores[at])) for at in np.argsort(-scores, kind="stable")[:limit]]
