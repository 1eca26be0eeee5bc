"""Compare a mirror with the database, version by version, and send again what differs."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from documents.outages import SearchUnavailable
from retrieval import snapshots
from retrieval.backends.opensearch import client, mirrors
from retrieval.backends.opensearch.client import Cluster, IndexMissing, Json
from retrieval.models import Index, Mirror, OutboxEntry, Segment

PAGE = 5000  # versions
REPAIR = "Run `honestrag doctor --repair`."


class Summary(NamedTuple):
    """Of a version's chunks. A version gets a new segment whenever its terms change."""

    segment: int
    scope: int
    chunks: int
    terms: int


class Difference(NamedTuple):
    version_id: int
    wanted: list[Summary]  # one or none
    held: list[Summary]


def problems(index: Index) -> list[str]:
    mirror = mirrors.serving(index)
    if mirror is None or not mirror.announced:
        return []
    try:
        found = list(_differences(client.cluster(), mirror))
    except IndexMissing:
        return [f"The search cluster has lost its index. {REPAIR}"]
    except SearchUnavailable as error:
        return [f"The search cluster cannot be compared with the database. {error.reason}"]
    counts = {
        "Documents that are missing from the search cluster": sum(not each.held for each in found),
        "Documents in the search cluster that should not be found": sum(not each.wanted for each in found),
        "Documents that the search cluster holds with other passages or another audience": sum(
            bool(each.held and each.wanted) for each in found
        ),
    }
    return [f"{fault}: {count}. {REPAIR}" for fault, count in counts.items() if count]


def repair() -> int:
    """Returns the number of versions that had drifted. Searches are whole throughout."""
    mirrors.catch_up()
    cluster, count = client.cluster(), 0
    with mirrors.turn():
        for mirror in Mirror.objects.filter(state=Mirror.State.SERVING).exclude(index=None):
            found = list(_differences(cluster, mirror))
            OutboxEntry.objects.bulk_create(
                OutboxEntry(mirror=mirror, version_id=each.version_id, scope_id=side.scope, chunk_count=side.chunks)
                for each in found
                for side in each.wanted + each.held
            )
            if found:
                while not snapshots.outlast_searches():
                    continue
                query = {"query": {"terms": {"version": [each.version_id for each in found]}}}
                cluster.call("POST", f"{mirror.name}/_delete_by_query?refresh=true", query, seconds=3600)
            count += len(found)
    mirrors.catch_up()
    return count


def _differences(cluster: Cluster, mirror: Mirror) -> Iterator[Difference]:
    """Each page is read as a search is, so a change that is under way is never taken for drift."""
    segments = Segment.objects.filter(index=mirror.index_id, scope__isnull=False, chunk_count__gt=0).order_by("version")
    span: dict[str, int] = {}
    while True:
        with snapshots.one_moment():
            rest = segments.filter(**{f"version__{name}": value for name, value in span.items()})
            rows = list(rest.values_list("version", "pk", "scope", "chunk_count", "term_count")[:PAGE])
            if len(rows) == PAGE:
                span["lte"] = rows[-1][0]
            wanted = {version: [Summary(*row)] for version, *row in rows}
            held = _held(cluster, mirror, span)
            pending = mirror.outbox.filter(**{f"version_id__{name}": value for name, value in span.items()})
            settled = {*wanted, *held} - set(pending.values_list("version_id", flat=True))
        compared = (Difference(version, wanted.get(version, []), held.get(version, [])) for version in sorted(settled))
        yield from (each for each in compared if each.wanted != each.held)
        if "lte" not in span:
            return
        span = {"gt": span["lte"]}


def _held(cluster: Cluster, mirror: Mirror, span: dict[str, int]) -> dict[int, list[Summary]]:
    held = defaultdict(list)
    keys: Json = {"size": PAGE, "sources": [{f: {"terms": {"field": f}}} for f in ("version", "segment", "scope")]}
    groups = {"groups": {"composite": keys, "aggs": {"terms": {"sum": {"field": "length"}}}}}
    while True:
        [reply] = cluster.search(mirror.name, {"size": 0, "query": {"range": {"version": span}}, "aggs": groups})
        buckets = reply["aggregations"]["groups"]["buckets"]
        for bucket in buckets:
            key, counts = bucket["key"], (bucket["doc_count"], int(bucket["terms"]["value"]))
            held[key["version"]].append(Summary(key["segment"], key["scope"], *counts))
        if len(buckets) < PAGE:
            return held
        keys["after"] = buckets[-1]["key"]
