"""The SearchBackend that keeps everything in the product's own database."""

from collections.abc import Callable, Sequence

from django.db import OperationalError, connection, transaction
from psycopg.errors import LockNotAvailable

from documents.ingest import steps
from documents.models import Chunk
from inference.runtime import Floats
from retrieval import locks
from retrieval.backends import axes
from retrieval.backends.postgres import bm25, consistency, hnsw, merging, signing, vectors
from retrieval.backends.protocol import Chore, ChunkTerms, Scores
from retrieval.filters import SearchFilter
from retrieval.models import Index, Pack, Posting, Segment


class PostgresBackend:
    lacking_vectors = staticmethod(vectors.lacking)
    add_vectors = staticmethod(vectors.add)
    write_terms = staticmethod(bm25.write_segment)
    erase_deleted = staticmethod(merging.scrub)
    problems = staticmethod(consistency.problems)

    def create(self, index: Index, width: int) -> None:
        vectors.create_table(index, width)
        axes.fix(index)

    def search(
        self, index: Index, vector: Floats | None, terms: Sequence[str], visible: SearchFilter, limit: int
    ) -> Scores:
        return Scores(
            dense=dict(vectors.search(index, vector, visible, limit)) if vector is not None else {},
            sparse=dict(bm25.search(index, terms, visible, limit)) if terms else {},
        )

    def require_available(self) -> None:
        """Whoever gets this far has reached the database."""

    def copy_scopes(self, index: Index, version_id: int, chunks: Callable[[], ChunkTerms]) -> None:
        segments = Segment.objects.filter(index=index, version=version_id)
        segment = segments.first()
        if segment is None:  # the index is being dropped
            return
        findable = Chunk.objects.filter(version=version_id, index_id=index.pk).exclude(scope=None)
        scope_id = findable.values_list("scope", flat=True).first()
        if scope_id != segment.scope_id:
            if segment.merged:  # a pack has one scope, so the postings leave it
                bm25.write_segment(index, version_id, chunks())
                segment = segments.get()
            segments.update(scope=scope_id)
            Posting.objects.filter(segment=segment).update(scope_id=scope_id)
        vectors.copy_scopes(index, version_id)
        signing.write(index, segments)

    def tidy(self) -> None:
        merging.tidy()
        signing.fill()

    def chores(self) -> list[Chore]:
        return [(merging.tidy, 10), (signing.fill, 60), (hnsw.maintain, 30)]

    def drop(self, index: Index) -> None:
        # Dropping a table would wait for the build of its graph, and every change would wait behind that.
        with steps.lease(hnsw.lease_name(index)) as idle:
            if idle:
                _delete_rows(index)
                _drop_table(index)


@transaction.atomic
def _delete_rows(index: Index) -> None:
    locks.hold(exclusively=True)
    Pack.objects.filter(index=index).delete()
    Segment.objects.filter(index=index).delete()
    Chunk.objects.filter(index_id=index.pk).delete()
    connection.check_constraints()  # inside a caller's transaction, pending checks would forbid dropping the table


def _drop_table(index: Index) -> None:
    """Every search is blocked while the drop waits for its lock (during a backup, say), so it gives up quickly."""
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = '1s'")
            vectors.drop_table(index)
            index.delete()
    except OperationalError as error:
        if not isinstance(error.__cause__, LockNotAvailable):
            raise
