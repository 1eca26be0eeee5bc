"""Carry the outbox to the cluster, a batch at a time. Only the holder of `mirrors.LEASE` may."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, takewhile
from typing import NamedTuple

from django.db import connection

from documents.ingest import priority
from retrieval import snapshots
from retrieval.backends import axes
from retrieval.backends.opensearch import contents, layout
from retrieval.backends.opensearch.client import Cluster, Json
from retrieval.models import Index, Mirror, OutboxEntry

BATCH = 2**15  # chunks, and entries of the outbox
REQUEST = 1000  # chunks
THREADS = 3
MARKER = "batch"  # the id of the one entry that is no chunk
STRIDE = 1000  # between the version numbers of two batches, which leaves room for a deletion by query
_QUEUE_ALL = """
    INSERT INTO retrieval_outboxentry (mirror_id, version_id, scope_id, chunk_count)
    SELECT %s, s.version_id, s.scope_id, s.chunk_count FROM retrieval_segment s
    LEFT JOIN retrieval_span span ON span.segment_id = s.id
    WHERE s.index_id = %s AND s.scope_id IS NOT NULL ORDER BY span.pack_id, s.id
"""


class Entry(NamedTuple):
    pk: int
    version_id: int
    chunk_count: int


def queue_all(mirror: Mirror) -> None:
    """A change that began before the mirror existed has left no entry, so it must have ended first."""
    if snapshots.outlast_changes():
        with connection.cursor() as cursor:
            cursor.execute(_QUEUE_ALL, [mirror.pk, mirror.index_id])
        update(mirror, state=Mirror.State.FILLING)


def ship(cluster: Cluster, mirror: Mirror, index: Index) -> bool:
    """One batch, the newest changes first. False if there was none, or if it has to wait."""
    priority.give_way()
    with snapshots.one_moment():
        newest = list(map(Entry._make, mirror.outbox.order_by("-pk").values_list(*Entry._fields)[:BATCH]))
        before = accumulate((entry.chunk_count for entry in newest), initial=0)
        batch = newest[: len(list(takewhile(lambda count: count < BATCH, before)))]
        wanted = contents.of(index, {entry.version_id for entry in batch}) if batch else None
    # A search leaves out the versions in the outbox. One that began before these entered it must not see them change.
    if batch and not snapshots.outlast_searches():
        return False
    if wanted:
        _write(cluster, mirror, index, batch, wanted)
        OutboxEntry.objects.filter(pk__in=[entry.pk for entry in batch]).delete()
    if mirror.state == Mirror.State.FILLING and len(batch) == len(newest) < BATCH:
        update(mirror, state=Mirror.State.SERVING)
    return bool(batch)


def _write(cluster: Cluster, mirror: Mirror, index: Index, batch: list[Entry], wanted: contents.Contents) -> None:
    directions = axes.fix(index)
    # The cluster refuses a lower version number, so a request that arrives late cannot undo a newer one.
    numbered = {"version": announce(cluster, mirror), "version_type": "external_gte"}

    def additions(start: int) -> Iterator[Json]:
        for entry_id, entry in wanted.entries(slice(start, start + REQUEST), directions):
            yield from ({"index": {"_id": entry_id, **numbered}}, entry)

    held = {layout.entry_id(entry.version_id, number) for entry in batch for number in range(entry.chunk_count)}
    deletions = [{"delete": {"_id": entry_id, **numbered}} for entry_id in held - wanted.ids()]
    requests = [
        *(iter(deletions[start : start + REQUEST]) for start in range(0, len(deletions), REQUEST)),
        *map(additions, range(0, len(wanted.rows), REQUEST)),
    ]
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(lambda lines: cluster.write(mirror.name, lines), requests))
    cluster.call("POST", f"{mirror.name}/_refresh", seconds=120)


def announce(cluster: Cluster, mirror: Mirror) -> int:
    """Number a new batch, here and in the cluster. Returns the version number of its writes."""
    update(mirror, begun=mirror.begun + 1)
    version = mirror.begun * STRIDE
    cluster.write(mirror.name, [{"index": {"_id": MARKER, "version": version, "version_type": "external_gte"}}, {}])
    update(mirror, announced=mirror.begun)
    return version


def last_batch(cluster: Cluster, mirror: Mirror) -> int:
    """The number that the cluster knows, or 0."""
    return int(cluster.call("GET", f"{mirror.name}/_doc/{MARKER}?_source=false").get("_version", 0)) // STRIDE


def update(mirror: Mirror, **fields: object) -> None:
    Mirror.objects.filter(pk=mirror.pk).update(**fields)
    vars(mirror).update(fields)
