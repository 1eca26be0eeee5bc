"""Ingest through the running worker, and time it beside the usual stack's embedding."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

from django.core.exceptions import ValidationError

from documents import actions, stats
from documents.ingest import workers
from documents.models import Document
from documents.sources.folder import scans
from documents.sources.folder.listing import Entry
from inference.errors import SetupError
from operations.bench.baseline import UsualStack
from operations.bench.figures import Figures, timed
from retrieval import warming

POLL_SECONDS = 0.1
WORKER_START_SECONDS = 120
WARMING_FILES = 3


def _is_busy() -> bool:
    return Document.objects.filter(status__in=Document.BUSY).exists()


def _wait_while(condition: Callable[[], object]) -> None:
    seen = time.monotonic()
    while condition():
        time.sleep(POLL_SECONDS)
        if time.monotonic() - seen > WORKER_START_SECONDS:
            if not workers.alive():
                raise SetupError("The worker does not run; its reason stands above.")
            seen = time.monotonic()


def _ingest(folder: Path, choose: Callable[[list[Entry]], Iterable[Entry]] = iter) -> float:
    """Delete all documents, then time from listing the folder until its last file is searchable."""
    for document in Document.objects.all():
        actions.delete(document, acting_user=None)
    _wait_while(lambda: not workers.alive())
    started = time.perf_counter()
    scans.ingest(folder, progress=choose)
    _wait_while(_is_busy)
    seconds = time.perf_counter() - started
    _wait_while(workers.queue_length)
    return seconds


def _settle() -> float:
    """Wait for what the worker does after an ingest, so that it runs beside nothing that is measured next."""
    return timed(lambda: _wait_while(lambda: warming.waiting().exists()))


def first(folder: Path) -> float:
    """Have the worker load its model and its parser on a few files, then ingest the folder."""
    _ingest(folder, lambda entries: entries[:WARMING_FILES])
    seconds = _ingest(folder)
    if not stats.counts(Document.objects.all())["chunks"]:
        raise ValidationError(f"{folder} holds no readable document. `honestrag ingest` on it tells why.")
    _settle()
    return seconds


def compare(folder: Path, first_seconds: float, stack: UsualStack) -> Figures:
    """Our ingest is timed before and after the baseline, so that drift in the machine's speed favours neither."""
    theirs = timed(stack.embed)
    runs = [first_seconds, _ingest(folder)]
    chunks, ours = len(stack.embedded), sum(runs) / len(runs)
    return {
        "seconds": runs,
        "sentence_seconds": _settle(),
        "chunks_a_second": chunks / ours,
        "usual_chunks_a_second": chunks / theirs,
        "ratio": theirs / ours,
    }
