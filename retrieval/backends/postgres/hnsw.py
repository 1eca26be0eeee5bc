"""The optional HNSW graph over an index's vectors: approximate, and so only for those who see most of a large table."""

import logging

from django.conf import settings
from django.db import connection, transaction
from pgvector import HalfVector

from documents.ingest import steps
from inference.runtime import Floats
from retrieval.filters import SearchFilter
from retrieval.models import Index

logger = logging.getLogger(__name__)
M = 32
EF_CONSTRUCTION = 200
EF_SEARCH = 200
FEWEST_ROWS = 50_000  # below this the exact scan is quick enough
WIDEST = 4000  # dimensions that pgvector can index

_COUNTS = """
    SELECT coalesce(sum(chunk_count) FILTER (WHERE scope_id = ANY(%(scopes)s)), 0), coalesce(sum(chunk_count), 0) FROM (
        SELECT scope_id, chunk_count FROM retrieval_segment
        WHERE index_id = %(index)s AND NOT merged AND scope_id IS NOT NULL
        UNION ALL SELECT scope_id, chunk_count FROM retrieval_pack WHERE index_id = %(index)s
        UNION ALL SELECT scope_id, -hole.chunk_count FROM retrieval_span hole JOIN retrieval_pack p ON p.id = pack_id
        WHERE segment_id IS NULL AND index_id = %(index)s
    ) counts
"""


def name(index: Index) -> str:
    return f"{index.vector_table}_hnsw"


def lease_name(index: Index) -> str:
    return f"hnsw {index.pk}"


def is_whole(index: Index) -> bool | None:
    """None if there is no graph. False while it is being built, and after a build that was interrupted."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT bool_and(indisvalid) FROM pg_index WHERE indexrelid = to_regclass(%s)", [name(index)])
        whole: bool | None = cursor.fetchone()[0]
    return whole


def was_interrupted(index: Index) -> bool:
    with steps.lease(lease_name(index)) as idle:
        return idle and is_whole(index) is False


def _rows(index: Index, scopes: list[int]) -> tuple[int, int]:
    """The findable chunks in these scopes, and in all."""
    with connection.cursor() as cursor:
        cursor.execute(_COUNTS, {"index": index.pk, "scopes": scopes})
        visible, total = cursor.fetchone()
    return visible, total


def _width(index: Index) -> int:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT atttypmod FROM pg_attribute WHERE attrelid = %s::regclass AND attname = 'embedding'",
            [index.vector_table],
        )
        return int(cursor.fetchone()[0])


def suits(index: Index, reach: SearchFilter) -> bool:
    """Whether to use the graph.

    It is filtered after the walk, so it is slow and lossy for users who see little of it.
    """
    if settings.RAG_VECTOR_SEARCH != "hnsw" or reach.versions is not None:
        return False
    visible, total = _rows(index, reach.scopes)
    return visible >= FEWEST_ROWS and 2 * visible > total and bool(is_whole(index))


def search(index: Index, query: Floats, reach: SearchFilter, limit: int) -> list[tuple[int, float]]:
    """Like `vectors.scan`, but it can miss chunks, and can return fewer than there are."""
    with transaction.atomic(), connection.cursor() as cursor:
        # The planner would often rather sort the whole table.
        cursor.execute(
            "SET LOCAL enable_sort = off; SET LOCAL hnsw.iterative_scan = relaxed_order; "
            f"SET LOCAL hnsw.ef_search = {EF_SEARCH}"
        )
        cursor.execute(
            f"SELECT chunk_id, embedding <#> %(query)s::halfvec AS distance FROM {index.vector_table} "
            "WHERE scope_id IS NOT NULL AND scope_id = ANY(%(scopes)s) ORDER BY distance LIMIT %(limit)s",
            {"query": HalfVector(query).to_text(), "limit": limit, "scopes": reach.scopes},
        )
        rows = cursor.fetchall()
        transaction.set_rollback(True)  # which takes the settings back
    return [(chunk_id, -distance) for chunk_id, distance in sorted(rows, key=lambda row: (row[1], row[0]))]


def maintain() -> None:
    """Build the serving index's graph if the setting asks for one, or drop it if not."""
    for index in Index.objects.filter(state=Index.State.ACTIVE):
        with steps.lease(lease_name(index)) as held:
            if not held:
                continue
            if settings.RAG_VECTOR_SEARCH != "hnsw":
                drop(index)
            elif not is_whole(index) and _rows(index, [])[1] >= FEWEST_ROWS and _width(index) <= WIDEST:
                logger.warning("Building the HNSW graph. Searches do without it until it is whole.")
                build(index)
                logger.warning("The HNSW graph is whole.")


def build(index: Index) -> None:
    """Searches and changes go on meanwhile. What an interrupted build left is dropped first."""
    drop(index)
    with connection.cursor() as cursor:
        cursor.execute("SET max_parallel_maintenance_workers = 0")  # parallel builds have faults before pgvector 0.8.4
        cursor.execute(f"SET statement_timeout = 0; SET maintenance_work_mem = '{settings.RAG_HNSW_BUILD_MB}MB'")
        # A vector is stored before it has a scope, and would otherwise enter the graph twice.
        cursor.execute(
            f"CREATE INDEX CONCURRENTLY {name(index)} ON {index.vector_table} USING hnsw (embedding halfvec_ip_ops) "
            f"WITH (m = {M}, ef_construction = {EF_CONSTRUCTION}) WHERE scope_id IS NOT NULL"
        )


def drop(index: Index) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {name(index)}")
