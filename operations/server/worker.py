"""The worker process: django-q2's cluster, and beside it the chores that keep the queue and the folders in step."""

import logging
import math
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import psutil
from django.conf import settings
from django.db import DatabaseError, close_old_connections, connections
from django_q.cluster import Cluster

from answering.audit import erasing
from answering.inbox import digest
from documents import visibility
from documents.ingest import concurrency, outdated, steps, workers
from documents.ingest.parser_process import when_orphaned
from documents.models import Folder
from documents.sources.sync.scheduler import Scheduler
from documents.sources.watcher import Watcher
from documents.storage import originals
from inference.errors import SetupError
from operations import orphans
from operations.backups import schedule
from operations.database.connections import keep_embedded_running
from retrieval import tasks, warming
from retrieval.backends import registry
from retrieval.index import lifecycle, trials

logger = logging.getLogger(__name__)
SECOND_SCAN_SECONDS = 3
NICENESS = 10  # questions go before ingest


def work(*, watch: bool = True) -> None:
    """Run until SIGTERM or Ctrl-C."""
    os.nice(NICENESS)
    connections.close_all()  # a connection must not be shared with a fork
    originals.close_connections()
    os.register_at_fork(after_in_child=lambda: when_orphaned(lambda: os._exit(1)))
    concurrency.feed_from(workers.run_next_task)
    cluster = Cluster()
    try:
        cluster.start()
        # The cluster's own stop waits for the running task. Every task can be resumed, so ours does not.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        chores: list[tuple[Callable[[], object], float]] = [
            (workers.beat, 2),
            (sweep, 10),
            (outdated.queue_some, 3),
            (warming.embed_sentences, 5),
            *registry.chores(),
            (orphans.remove_orphans, 3600),
            (enforce_retention, 3600),
            (schedule.run_if_due, 60),
            (digest.Schedule().run_if_due, 5),
            (Scheduler().start_due, 3),
            (keep_embedded_running, 10),  # a web process looks more often, and starts it at the usual priority
        ]
        if watch:
            # A watcher acts from its second scan on, so that one comes soon.
            scans = partial(scan_folders, Watcher()), settings.RAG_WATCH_SECONDS, SECOND_SCAN_SECONDS
            threading.Thread(target=_repeat, args=scans, daemon=True).start()
        for chore in chores:
            threading.Thread(target=_repeat, args=chore, daemon=True).start()
        cluster.sentinel.join()
    finally:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess, ProcessLookupError):
                # An embedded database that we started has sessions of its own, and may have other users.
                if os.getsid(child.pid) == os.getsid(0):
                    child.kill()
        with suppress(DatabaseError):
            workers.sign_off()


def sweep() -> None:
    # Requeue only when the queue is empty, or waiting tasks would be queued again at every sweep.
    if not workers.queue_length():
        steps.requeue_abandoned()
        tasks.queue_rebuild()
    visibility.settle()
    lifecycle.drop_retired()
    trials.drop_abandoned()


def enforce_retention() -> None:
    with steps.lease("retention") as held:  # two workers at once would both record it
        if held:
            erasing.enforce_retention()


def scan_folders(watcher: Watcher) -> None:
    for folder in Folder.objects.filter(watched=True):
        with steps.lease(f"folder {folder.pk}") as held:
            if held:
                watcher.scan_if_changed(folder)


def _repeat(chore: Callable[[], object], seconds: float, first_pause: float = math.inf) -> None:
    pause = min(seconds, first_pause)
    while True:
        started = time.thread_time()
        try:
            close_old_connections()
            chore()
        except DatabaseError as error:
            logger.warning("Background work waits for the database: %s", error)
        except SetupError as error:
            logger.warning("Background work waits: %s", error)
        except Exception:
            logger.exception("Background work failed, and will be tried again")
        # A very large folder is scanned less often, so that it never takes more than a fifth of a core.
        time.sleep(max(pause, 4 * (time.thread_time() - started)))
        pause = seconds
