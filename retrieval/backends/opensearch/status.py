"""How the cluster is doing, for the health check, the doctor and the command."""

from contextlib import suppress
from typing import Literal, NamedTuple

from django.conf import settings

from documents.outages import SearchUnavailable
from retrieval.backends import choice
from retrieval.backends.opensearch import client
from retrieval.backends.opensearch.client import Cluster, IndexMissing
from retrieval.models import Index, Mirror, OutboxEntry

SECONDS = 5


class Status(NamedTuple):
    # Only `unavailable` stops questions. While it is `filling` or `unreachable`, PostgreSQL still searches.
    state: Literal["off", "ok", "degraded", "filling", "unreachable", "unavailable"]
    detail: str = ""


def of_cluster() -> Status:
    if choice.current().name != choice.OPENSEARCH:
        return Status("off")
    cluster, mirror = client.cluster(), _serving()
    try:
        require_available()
    except SearchUnavailable as error:
        return Status("unavailable", error.reason)
    try:
        # A node's own view, which it has even while no node manages the cluster.
        path = f"_cluster/health/{mirror.name if mirror else 'honestrag-none*'}?local=true&timeout=0s"
        health = cluster.call("GET", path, allowed=[408], seconds=SECONDS)
    except SearchUnavailable as error:
        return Status("degraded" if mirror and cluster.addresses else "unreachable", error.reason)
    if mirror and not mirror.announced:  # the first batch makes its index
        return Status("ok", "It holds nothing yet.")
    if mirror is None or "error" in health:
        return Status("filling", "PostgreSQL searches until the cluster holds every document.")
    if not health["discovered_cluster_manager"]:
        return Status("degraded", "No node manages the cluster, so it answers searches but takes no changes.")
    if health["status"] != "green":
        return Status("degraded", f"Shards that lack a replica: {health['unassigned_shards']}.")
    if health["number_of_data_nodes"] <= settings.RAG_OPENSEARCH_REPLICAS:
        return Status("degraded", f"Data nodes: {health['number_of_data_nodes']}, too few for RAG_OPENSEARCH_REPLICAS.")
    return Status("ok", f"Data nodes: {health['number_of_data_nodes']}. Index: {mirror.name}.")


def require_available() -> None:
    """Raise SearchUnavailable if a search would."""
    if choice.addresses() and (mirror := _serving()):
        with suppress(IndexMissing):
            client.cluster().search(mirror.name, {"size": 0, "track_total_hits": False}, seconds=SECONDS)


def require_usable(cluster: Cluster) -> None:
    if cluster.call("GET", "", seconds=SECONDS).get("version", {}).get("distribution") != "opensearch":
        raise SearchUnavailable("RAG_OPENSEARCH_URL names a server that is not OpenSearch.")


def pending() -> int:
    """The number of versions that wait for the cluster."""
    waiting = OutboxEntry.objects.filter(mirror__index__isnull=False)
    return waiting.values("version_id").distinct().count()


def _serving() -> Mirror | None:
    return Mirror.objects.filter(index__state=Index.State.ACTIVE, state=Mirror.State.SERVING).first()


def size_in_bytes() -> int:
    """Of the serving mirror, without its replicas."""
    if (mirror := _serving()) is None:
        return 0
    return int(
        client.cluster().call("GET", f"{mirror.name}/_stats/store")["_all"]["primaries"]["store"]["size_in_bytes"]
    )
