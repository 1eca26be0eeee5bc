"""How far a start is. Questions wait until the models are loaded and the watched folders have been read."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime

from django.db import DatabaseError, connection
from django.db.models import Q

from documents.models import Document, Folder
from operations.server.preparation import Preparation, Step
from retrieval.backends import choice
from retrieval.index import lifecycle

LONGEST_WAIT = 30  # seconds. A long ingest must not keep the site closed; a refusal then says what is still queued
ready = threading.Event()
ready.set()
database_open = threading.Event()
database_open.set()
_preparations: list[Preparation] = []  # that of this process's server


@contextmanager
def starting(preparation: Preparation) -> Iterator[None]:
    """For a server, which then sets `database_open`, and ends its start with `catch_up`."""
    ready.clear()
    database_open.clear()
    _preparations.append(preparation)
    try:
        yield
    finally:
        _preparations.clear()
        database_open.set()
        ready.set()


def steps() -> list[Step]:
    """All that this start had to fetch, until it is ready."""
    return [] if ready.is_set() else [step for each in _preparations for step in each.steps.values()]


def is_fetching() -> bool:
    return not all(step.done for step in steps())


def follow_backend_setting(*, as_service: bool) -> None:
    choice.follow_setting(as_service=as_service)
    if warning := choice.disagreement():
        print(warning, file=sys.stderr)


def has_unscanned_folders(since: datetime | None = None) -> bool:
    unscanned = Q(scanned_at=None) | (Q(scanned_at__lt=since) if since else Q())
    return Folder.objects.filter(unscanned, watched=True).exists()


def wait_for_documents(since: datetime | None = None) -> None:
    """Until each watched folder has been scanned, at all or `since` then, and no document is left to read."""
    deadline = time.monotonic() + LONGEST_WAIT
    busy = Document.objects.filter(status__in=Document.BUSY)
    while time.monotonic() < deadline and (has_unscanned_folders(since) or busy.exists()):
        time.sleep(0.2)


def wait_for_first_scan() -> None:
    """For a command that asks beside a server which has only just been given its folders."""
    if has_unscanned_folders():
        print("Waiting for the server to read its folders ...", file=sys.stderr)
        lifecycle.active()  # at a first start, nothing is read before the embedder has come
        wait_for_documents()


def catch_up(since: datetime | None, then: Callable[[], object] = lambda: None) -> None:
    """Clear `ready` until the wait for the documents is over. Pages are served meanwhile."""

    def wait() -> None:
        try:
            with suppress(DatabaseError), closing(connection):
                wait_for_documents(since)
        finally:
            ready.set()
        then()

    ready.clear()
    threading.Thread(target=wait, daemon=True).start()
