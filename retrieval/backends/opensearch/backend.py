"""The SearchBackend that searches in the cluster. It stores as PostgreSQL's does, and the outbox carries that over."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from time import monotonic

from django.db import transaction

from documents.ingest import workers
from documents.outages import SearchUnavailable
from inference.runtime import Floats
from retrieval import snapshots
from retrieval.backends.opensearch import bm25, client, drift, erasing, mirrors, status, vectors
from retrieval.backends.opensearch.view import Drift, View
from retrieval.backends.postgres.backend import PostgresBackend
from retrieval.backends.protocol import Chore, Scores
from retrieval.filters import SearchFilter
from retrieval.models import Index, Mirror

logger = logging.getLogger(__name__)
MOST_RESULTS = 2000  # so that a request's candidates fit OpenSearch's window of 10,000


class OpenSearchBackend(PostgresBackend):
    def search(
        self, index: Index, vector: Floats | None, terms: Sequence[str], visible: SearchFilter, limit: int
    ) -> Scores:
        """Where the cluster is up but cannot give the whole result, as while it is being filled, PostgreSQL does."""
        with snapshots.one_moment():
            cluster = client.cluster()  # a process that was started without its password has no address either
            fits = cluster.addresses and len(terms) <= bm25.MOST_TERMS and limit <= MOST_RESULTS
            if fits and (mirror := mirrors.serving(index)) and (view := View.of(cluster, mirror, index, visible)):
                try:
                    return _search(view, vector, sorted(set(terms)), limit)
                except (Drift, client.IndexMissing):
                    if mirror.announced > 1:  # else nothing has been shipped yet
                        _warn(
                            "The search cluster has drifted, so PostgreSQL searches. Run `honestrag doctor --repair`."
                        )
                except SearchUnavailable as error:
                    _warn(f"The search cluster is not available. {error.reason}")
                    raise
            return super().search(index, vector, terms, visible, limit)

    def require_available(self) -> None:
        status.require_available()

    def create(self, index: Index, width: int) -> None:
        super().create(index, width)
        if index.state in mirrors.MIRRORED:  # it is empty, so every change is going to pass through the outbox
            Mirror.objects.create(index=index, state=Mirror.State.SERVING)

    def drop(self, index: Index) -> None:
        Mirror.objects.filter(index=index).update(index=None)
        super().drop(index)

    def erase_deleted(self) -> None:
        super().erase_deleted()
        erasing.note_purge()
        transaction.on_commit(erasing.ship_deletions)

    def tidy(self) -> None:
        if not workers.queue_length():  # one batch is far quicker than one for each file
            _catch_up()
        super().tidy()

    def chores(self) -> list[Chore]:
        return [*super().chores(), (_catch_up, 1), (erasing.expunge, 30)]

    def problems(self, index: Index) -> list[str]:
        return super().problems(index) + drift.problems(index)


def _search(view: View, vector: Floats | None, terms: Sequence[str], limit: int) -> Scores:
    nearest = [] if vector is None else [vectors.Nearest(view, vector, limit)]
    counting = bm25.counting(view, terms)
    census, *replies = view.ask(view.census(), *counting, *(each.request() for each in nearest))
    view.verify_census(census)
    scorer = bm25.Scorer(view, terms, replies[: len(counting)])
    sparse = scorer.best(view.ask(*scorer.requests(limit)), limit)
    view.verify_hits(set(sparse))
    return Scores(nearest[0].best(replies[-1]) if nearest else {}, sparse)


def _catch_up() -> None:
    try:
        mirrors.catch_up()
    except SearchUnavailable as error:
        _warn(f"Changes wait for the search cluster. {error.reason}")


def _warn(text: str) -> None:
    _warn_once(text, int(monotonic() // 60))


@lru_cache(maxsize=16)
def _warn_once(text: str, minute: int) -> None:
    logger.warning("%s", text)
