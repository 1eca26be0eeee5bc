"""What a purge does in the cluster. A deleted chunk leaves the index at once, and its files at a later merge."""

import time
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from documents.ingest import steps
from documents.models import Version
from documents.outages import SearchUnavailable
from retrieval.backends.opensearch import client, mirrors
from retrieval.models import Mirror, OutboxEntry

LONGEST_WAIT = 60  # seconds
# OpenSearch keeps a deleted entry for its replicas until their leases have moved on, which they do every 30 s.
RETAINED = timedelta(seconds=90)
LATER = (
    "The document is purged, and nobody can find it. Its terms and vectors are still in the search cluster, which is "
    "not available; a worker erases them when it is back."
)


def note_purge() -> None:
    Mirror.objects.update(purged_at=Now())


def _deletions() -> QuerySet[OutboxEntry]:
    gone = ~Exists(Version.objects.filter(pk=OuterRef("version_id")))
    return OutboxEntry.objects.filter(gone, mirror__in=Mirror.objects.all())


def ship_deletions() -> None:
    """Return when the cluster's index has no deleted document. Raises SearchUnavailable, and a worker goes on."""
    newest, deadline = _deletions().order_by("pk").last(), time.monotonic() + LONGEST_WAIT
    try:
        while newest and _deletions().filter(pk__lte=newest.pk).exists():
            if time.monotonic() > deadline:
                raise SearchUnavailable(f"It has not taken the deletion within {LONGEST_WAIT} seconds.")
            if not mirrors.step():
                time.sleep(0.1)
    except SearchUnavailable as error:
        raise SearchUnavailable(error.reason, LATER) from error


def expunge() -> None:
    """A chore: once the cluster has let go of what was purged, have it rewrite the files that hold deleted entries."""
    with steps.lease("expunging") as held:
        for mirror in Mirror.objects.exclude(index=None).exclude(purged_at=None) if held else ():
            row = Mirror.objects.filter(pk=mirror.pk, purged_at=mirror.purged_at)
            if _deletions().filter(mirror=mirror).exists():
                row.update(purged_at=Now())
                continue
            cluster = client.cluster()
            cluster.call("POST", f"{mirror.name}/_flush", seconds=600)
            if row.filter(purged_at__lt=Now() - RETAINED).exists() and _is_green(cluster, mirror):
                for action in ("_forcemerge?only_expunge_deletes=true", "_refresh", "_flush?force=true"):
                    cluster.call("POST", f"{mirror.name}/{action}", seconds=86400)
                row.update(purged_at=None)


def _is_green(cluster: client.Cluster, mirror: Mirror) -> bool:
    return bool(cluster.call("GET", f"_cluster/health/{mirror.name}")["status"] == "green")
