"""Give each index its mirror while the cluster is the choice, keep it in step, and delete it afterwards."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import connection, transaction

from documents.ingest import steps
from documents.outages import SearchUnavailable
from retrieval import locks
from retrieval.backends import choice
from retrieval.backends.opensearch import client, layout, shipping
from retrieval.backends.opensearch.client import Cluster, IndexMissing
from retrieval.models import Index, Mirror, OutboxEntry

logger = logging.getLogger(__name__)
LEASE = "mirrors"
MIRRORED = (Index.State.ACTIVE, Index.State.BUILDING)  # a trial index is short-lived, and is searched in PostgreSQL


def serving(index: Index) -> Mirror | None:
    statement = "SELECT * FROM retrieval_mirror WHERE index_id = %s AND state = 'serving'"  # for every search
    return next(iter(Mirror.objects.raw(statement, [index.pk])), None)


def are_whole() -> bool:
    whole = Mirror.objects.filter(state=Mirror.State.SERVING, announced__gt=0, index__isnull=False)
    return not Index.objects.filter(state__in=MIRRORED).exclude(pk__in=whole.values("index")).exists()


def catch_up() -> None:
    """Do all that is due, unless another process is at it. Raises SearchUnavailable."""
    while step():
        pass


def step() -> bool:
    """At most one batch for each mirror. False if there was nothing to do, or if another process is at it."""
    chosen = choice.current().name == choice.OPENSEARCH
    # What a caller's transaction has changed may still be rolled back.
    if connection.in_atomic_block or not (chosen or Mirror.objects.exists()):
        return False
    with steps.lease(LEASE) as held:
        if not held:
            return False
        _arrange()
        cluster = client.cluster()
        for unwanted in Mirror.objects.filter(index=None):
            with suppress(IndexMissing):
                cluster.call("DELETE", f"{_behind_alias(unwanted)}?cluster_manager_timeout=5s")
            forget(unwanted)
        attached = Mirror.objects.select_related("index")
        return any([_advance(cluster, mirror, mirror.index) for mirror in attached if mirror.index])  # noqa: C419


@contextmanager
def turn() -> Iterator[None]:
    """Wait for the lease."""
    while True:
        with steps.lease(LEASE) as held:
            if held:
                yield
                return
        time.sleep(0.05)


@transaction.atomic
def _arrange() -> None:
    if choice.current().name != choice.OPENSEARCH:
        Mirror.objects.exclude(index=None).update(index=None)
        return
    lacking = Index.objects.filter(state__in=MIRRORED).exclude(
        pk__in=Mirror.objects.exclude(index=None).values("index")
    )
    if lacking.exists():
        locks.hold()
        Mirror.objects.bulk_create(Mirror(index=index) for index in lacking.all())


def _advance(cluster: Cluster, mirror: Mirror, index: Index) -> bool:
    if not mirror.announced:
        _create(cluster, mirror)
    elif not _is_ours(cluster, mirror):
        return True
    if mirror.state == Mirror.State.NEW:
        shipping.queue_all(mirror)
    return shipping.ship(cluster, mirror, index)


def _create(cluster: Cluster, mirror: Mirror) -> None:
    try:
        shipping.last_batch(cluster, mirror)
    except IndexMissing:
        cluster.call("PUT", _behind_alias(mirror), layout.definition(mirror.name), seconds=60)
    with suppress(SearchUnavailable):  # a replica that is late is filled from its primary
        cluster.call("GET", f"_cluster/health/{mirror.name}?wait_for_status=green&timeout=5s", allowed=[408])
    shipping.announce(cluster, mirror)


def _is_ours(cluster: Cluster, mirror: Mirror) -> bool:
    """Whether the cluster has had our batches and no others. If not, the mirror is given up for a new one."""
    try:
        last = shipping.last_batch(cluster, mirror)
    except IndexMissing:
        last = 0
    if last > mirror.begun:
        logger.warning(
            "A copy of this database, or a later state of it, has written to %s in the search cluster. That index is "
            "left alone, and a new one is filled.",
            mirror.name,
        )
        forget(mirror)
    elif last < mirror.announced:
        logger.warning("The search cluster has lost %s, or has an old state of it. A new index is filled.", mirror.name)
        shipping.update(mirror, index_id=None)
    return mirror.announced <= last <= mirror.begun


def forget(mirror: Mirror) -> None:
    """Whatever the cluster holds of it stays there."""
    mirror.delete()
    OutboxEntry.objects.exclude(mirror__in=Mirror.objects.all()).delete()  # of changes that were under way


def _behind_alias(mirror: Mirror) -> str:
    return f"{mirror.name}-chunks"
