"""Each index has a narrow pgvector table of its own, filtered by scope inside the query."""

from collections.abc import Sequence

from django.db import connection
from pgvector import HalfVector

from inference.runtime import Floats
from retrieval.backends.postgres import bits, hnsw
from retrieval.filters import SearchFilter
from retrieval.models import Index

WIDEST_INLINE = 4000  # dimensions that fit in a page of the table itself


def table(index: Index) -> str:
    return index.vector_table


def create_table(index: Index, width: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            f"CREATE TABLE {table(index)} ("
            "chunk_id bigint PRIMARY KEY REFERENCES documents_chunk ON DELETE CASCADE, "
            f"scope_id bigint, embedding halfvec({int(width)}) NOT NULL)"
        )
        if width <= WIDEST_INLINE:
            cursor.execute(f"ALTER TABLE {table(index)} ALTER embedding SET STORAGE PLAIN")
        cursor.execute(f"CREATE INDEX ON {table(index)} (scope_id)")


def drop_table(index: Index) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE IF EXISTS {table(index)}")


def lacking(index: Index, version_id: int) -> list[int]:
    """The ids of a version's chunks that have no vector yet."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT id FROM documents_chunk WHERE version_id = %s AND index_id = %s "
            f"AND NOT EXISTS (SELECT FROM {table(index)} WHERE chunk_id = id) ORDER BY id",
            [version_id, index.pk],
        )
        return [row[0] for row in cursor.fetchall()]


def add(index: Index, chunk_ids: Sequence[int], vectors: Floats) -> None:
    """Nobody finds them until they get a scope."""
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table(index)} (chunk_id, embedding) VALUES (%s, %s::halfvec) ON CONFLICT DO NOTHING",
            [(chunk_id, HalfVector(vector).to_text()) for chunk_id, vector in zip(chunk_ids, vectors, strict=True)],
        )


def copy_scopes(index: Index, version_id: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {table(index)} v SET scope_id = c.scope_id FROM documents_chunk c "
            "WHERE c.id = v.chunk_id AND c.version_id = %s AND c.index_id = %s "
            "AND v.scope_id IS DISTINCT FROM c.scope_id",
            [version_id, index.pk],
        )


def search(index: Index, query: Floats, reach: SearchFilter, limit: int) -> list[tuple[int, float]]:
    """The nearest chunks' ids and cosines. Ties go to the older chunk."""
    if hnsw.suits(index, reach) and len(found := hnsw.search(index, query, reach, limit)) == limit:
        return found
    return bits.search(index, query, reach, limit) or scan(index, query, reach, limit)


def scan(index: Index, query: Floats, reach: SearchFilter, limit: int) -> list[tuple[int, float]]:
    """Exact search. It calls `inner_product`, since the `<#>` operator would let the planner use the HNSW graph."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT chunk_id, inner_product(embedding, %(query)s::halfvec) AS cosine FROM {table(index)} "
            f"WHERE scope_id = {reach.scopes_sql} AND (%(versions)s::bigint[] IS NULL "
            "OR chunk_id IN (SELECT id FROM documents_chunk WHERE version_id = ANY(%(versions)s))) "
            "ORDER BY cosine DESC, chunk_id LIMIT %(limit)s",
            {"query": HalfVector(query).to_text(), "limit": limit, **reach.parameters()},
        )
        return list(cursor.fetchall())
