"""One search's view of a mirror: what the cluster answers for, and what is still on its way there."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import connection

from retrieval.backends.opensearch.client import Cluster, Json
from retrieval.filters import SearchFilter
from retrieval.models import Index, Mirror

MOST_PENDING = 20_000  # versions
_PENDING = """
    SELECT DISTINCT version_id FROM retrieval_outboxentry WHERE mirror_id = %(mirror)s AND scope_id = {scopes}
    {chosen} LIMIT %(most)s
"""
_SEGMENTS = "SELECT chunk_count, term_count FROM retrieval_segment WHERE index_id = %(index)s AND scope_id = {scopes}"
# Far fewer rows than there are segments.
_WHOLE_SCOPES = f"""
    {_SEGMENTS} AND NOT merged
    UNION ALL SELECT chunk_count, term_count FROM retrieval_pack WHERE index_id = %(index)s AND scope_id = {{scopes}}
    UNION ALL SELECT -hole.chunk_count, -hole.term_count FROM retrieval_span hole
    JOIN retrieval_pack p ON p.id = pack_id WHERE segment_id IS NULL AND index_id = %(index)s AND scope_id = {{scopes}}
"""
_CHOSEN = "AND version_id = ANY(%(versions)s)"
_VISIBLE = "SELECT count(*) FROM documents_chunk WHERE id = ANY(%(ids)s) AND scope_id = {scopes} {chosen}"


class Drift(Exception):
    """The cluster holds something else than the database says it does."""


class Totals(NamedTuple):
    chunks: int
    terms: int


@dataclass(frozen=True)
class View:
    cluster: Cluster
    mirror: Mirror
    index: Index
    visible: SearchFilter
    pending: SearchFilter  # the versions that are left out of the cluster's query, and searched in PostgreSQL
    totals: Totals  # of all that is visible

    @classmethod
    def of(cls, cluster: Cluster, mirror: Mirror, index: Index, visible: SearchFilter) -> "View | None":
        """None if too much is pending. Changes outside the asker's scopes have no part in it."""
        pending = [row[0] for row in _rows(_PENDING, visible, mirror=mirror.pk, most=MOST_PENDING + 1)]
        if len(pending) > MOST_PENDING:
            return None
        return cls(cluster, mirror, index, visible, SearchFilter(visible.scopes, pending), _totals(index, visible))

    def within(self, *filters: Json, any_of: list[Json] | None = None) -> Json:
        """A query for the visible chunks that the cluster answers for. Only `any_of` gives scores."""
        chosen = [] if self.visible.versions is None else [{"terms": {"version": self.visible.versions}}]
        query: Json = {"filter": [{"terms": {"scope": self.visible.scopes}}, *chosen, *filters]}
        if self.pending.versions:
            query["must_not"] = {"terms": {"version": sorted(self.pending.versions)}}
        if any_of is not None:
            query |= {"should": any_of, "minimum_should_match": 1}
        return {"bool": query}

    def ask(self, *requests: Json) -> list[Json]:
        return self.cluster.search(self.mirror.name, *requests) if requests else []

    def census(self) -> Json:
        """It is the same for every question, so the cluster has it cached until something changes."""
        lengths = {"terms": {"sum": {"field": "length"}}}
        return {"query": self.within(), "size": 0, "track_total_hits": True, "aggs": lengths}

    def verify_census(self, reply: Json) -> None:
        pending = _totals(self.index, self.pending) if self.pending.versions else Totals(0, 0)
        held = reply["hits"]["total"]["value"], reply["aggregations"]["terms"]["value"]
        if held != (self.totals.chunks - pending.chunks, self.totals.terms - pending.terms):
            raise Drift

    def verify_hits(self, chunk_ids: set[int]) -> None:
        """Dropping a hit would not do: it has taken a visible chunk's place, and was counted in the statistics."""
        if chunk_ids and _rows(_VISIBLE, self.visible, ids=list(chunk_ids)) != [(len(chunk_ids),)]:
            raise Drift


def highest(scores: dict[int, float], limit: int) -> dict[int, float]:
    return dict(sorted(scores.items(), key=lambda hit: (-hit[1], hit[0]))[:limit])


def _totals(index: Index, reach: SearchFilter) -> Totals:
    counts = _WHOLE_SCOPES if reach.versions is None else f"{_SEGMENTS} {_CHOSEN}"
    [sums] = _rows(f"SELECT sum(chunk_count), sum(term_count) FROM ({counts}) counts", reach, index=index.pk)
    return Totals(*(int(each or 0) for each in sums))


def _rows(template: str, reach: SearchFilter, **values: Any) -> list[Any]:
    statement = template.format(scopes=reach.scopes_sql, chosen="" if reach.versions is None else _CHOSEN)
    with connection.cursor() as cursor:
        return list(cursor.execute(statement, values | reach.parameters()).fetchall())
