"""Whether an index's chunks, vectors and postings agree with each other and with their documents."""

from django.conf import settings
from django.db import connection
from django.db.models import F
from django.db.models.functions import Length

from retrieval.backends import axes
from retrieval.backends.postgres import hnsw, signing
from retrieval.models import Index

REINDEX = "Run `honestrag reindex`."
SAMPLE = 200  # documents whose signs are worked out again
_CHUNKS = """
    FROM documents_chunk c JOIN documents_document d ON d.current_id = c.version_id
    LEFT JOIN {vectors} v ON v.chunk_id = c.id WHERE c.index_id = %(index)s
"""
_SEGMENTS = """
    FROM retrieval_segment s LEFT JOIN retrieval_span span ON span.segment_id = s.id
    LEFT JOIN retrieval_pack pack ON pack.id = span.pack_id LEFT JOIN (
        SELECT version_id, count(*) FILTER (WHERE NOT held) AS count, min(scope_id) AS scope_id
        FROM documents_chunk WHERE index_id = %(index)s GROUP BY version_id
    ) chunks USING (version_id) WHERE s.index_id = %(index)s
"""
# Each check is one statement and each change one transaction, so work in progress is never reported as a fault.
_FAULTS = {
    "Documents that are missing from the index": """
        FROM documents_document d WHERE current_id IS NOT NULL
        AND NOT EXISTS (SELECT FROM retrieval_segment WHERE index_id = %(index)s AND version_id = d.current_id)
    """,
    "Passages without a vector": f"{_CHUNKS} AND v.chunk_id IS NULL",
    "Passages whose audience is not their document's": f"""
        {_CHUNKS} AND c.scope_id IS DISTINCT FROM CASE WHEN d.in_force AND NOT c.held THEN d.scope_id END
    """,
    "Vectors whose audience is not their passage's": f"""
        {_CHUNKS} AND v.chunk_id IS NOT NULL AND v.scope_id IS DISTINCT FROM c.scope_id
    """,
    "Documents whose postings count other passages than they have": f"""
        {_SEGMENTS} AND s.chunk_count <> coalesce(chunks.count, 0)
    """,
    "Documents whose postings have another audience than their passages": f"""
        {_SEGMENTS} AND (s.scope_id IS DISTINCT FROM chunks.scope_id OR pack.scope_id <> s.scope_id OR EXISTS (
            SELECT FROM retrieval_posting WHERE segment_id = s.id AND scope_id IS DISTINCT FROM s.scope_id
        ))
    """,
    "Documents whose postings are missing, or are there twice": f"""
        {_SEGMENTS} AND (s.merged <> (span.id IS NOT NULL)
        OR (s.term_count > 0 AND NOT s.merged) <> EXISTS (SELECT FROM retrieval_posting WHERE segment_id = s.id))
    """,
    "Packs of merged postings that are incomplete": """
        FROM retrieval_pack p, LATERAL (
            SELECT sum(chunk_count) AS chunks, sum(term_count) AS terms,
            bool_or(segment_id IS NOT NULL AND term_count > 0) AS in_use FROM retrieval_span WHERE pack_id = p.id
        ) spans WHERE index_id = %(index)s AND ((chunks, terms) IS DISTINCT FROM (chunk_count, term_count)
        OR in_use AND NOT EXISTS (SELECT FROM retrieval_packedposting WHERE pack_id = p.id))
    """,
}


def _wrong_signs(index: Index) -> int:
    """Missing signs are no fault: a worker writes them, and searches are exact meanwhile."""
    signed, directions = index.segments.exclude(signs=None), axes.stored(index)
    if directions is None:
        return 0
    size = signing.layout(directions.shape[1]).itemsize
    misfits = signed.alias(size=Length("signs__data")).exclude(size=F("chunk_count") * size).count()
    return misfits or signing.count_wrong(index, list(signed.order_by("?").values_list("pk", flat=True)[:SAMPLE]))


def problems(index: Index) -> list[str]:
    if index.vector_table not in connection.introspection.table_names():
        return [f"The table of vectors, {index.vector_table}, is missing. Restore a backup with `honestrag restore`."]
    found = []
    with connection.cursor() as cursor:
        for fault, rows in _FAULTS.items():
            cursor.execute(f"SELECT count(*) {rows.format(vectors=index.vector_table)}", {"index": index.pk})
            if count := cursor.fetchone()[0]:
                found.append(f"{fault}: {count}. {REINDEX}")
    if count := _wrong_signs(index):
        found.append(f"Documents whose signs are not those of their vectors: at least {count}. {REINDEX}")
    if settings.RAG_VECTOR_SEARCH == "hnsw" and hnsw.was_interrupted(index):
        found.append("The build of the HNSW graph was interrupted. Start a worker, which builds it again.")
    return found
