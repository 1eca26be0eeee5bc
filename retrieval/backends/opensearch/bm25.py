"""BM25 in the cluster, with statistics from the asker's scopes alone: one request counts, and the next scores."""

from collections.abc import Sequence

import numpy as np

from retrieval.backends.opensearch import layout
from retrieval.backends.opensearch.client import Json
from retrieval.backends.opensearch.view import View, highest
from retrieval.backends.postgres import postings
from retrieval.backends.postgres.bm25 import K1, MOST, B, idf, saturation

MOST_TERMS = 1000  # OpenSearch allows a query 1,024 clauses
# `_score` is the term's frequency: see `layout`. The steps are those of `saturation`, so that both round alike.
_SCRIPT = f"""
    double relative = Math.min(doc['length'].value, {MOST}) * (double) params.ratio;
    return (double) params.idf * (_score / (_score + {K1} * (1 - {B} + {B} * relative)));
"""


def counting(view: View, terms: Sequence[str]) -> list[Json]:
    """The request for the number of chunks that hold each term."""
    each = [{"term": {"terms": term}} for term in terms]
    holders = {"holders": {"filters": {"filters": each}}}
    return [{"query": view.within(any_of=each), "size": 0, "track_total_hits": False, "aggs": holders}] if each else []


class Scorer:
    """Pending versions are counted and scored here, to the same bit, so the cluster's lag changes no score."""

    def __init__(self, view: View, terms: Sequence[str], counted: Sequence[Json]) -> None:
        self._view = view
        self._pending = postings.read(view.index, terms, view.pending) if terms and view.pending.versions else None
        buckets = [bucket for reply in counted for bucket in reply["aggregations"]["holders"]["buckets"]]
        holders = {term: bucket["doc_count"] for term, bucket in zip(terms, buckets, strict=True)}
        self._in_cluster = [term for term in terms if holders[term]]
        for term, (slots, _) in self._pending.lists.items() if self._pending else ():
            holders[term] += len(slots)
        self._idf = {term: idf(view.totals.chunks, count) for term, count in holders.items()}
        self._ratio = view.totals.chunks / max(view.totals.terms, 1)

    def requests(self, limit: int) -> list[Json]:
        each = [
            layout.scored({"term": {"terms": term}}, _SCRIPT, idf=self._idf[term], ratio=self._ratio)
            for term in self._in_cluster
        ]
        return [layout.best(self._view.within(any_of=each), limit)] if each else []

    def best(self, replies: Sequence[Json], limit: int) -> dict[int, float]:
        scores = {chunk: score for reply in replies for chunk, score in layout.scores_in(reply).items()}
        return highest(scores | self._of_pending(), limit)

    def _of_pending(self) -> dict[int, float]:
        """As Lucene sums: each term's share in single precision, their sum in double, and that in single again."""
        if (found := self._pending) is None:
            return {}
        sums = np.zeros(len(found.chunks))
        for term, (slots, frequencies) in found.lists.items():
            shares = self._idf[term] * saturation(frequencies, found.lengths[slots].astype(np.float64) * self._ratio)
            np.add.at(sums, slots, shares.astype(np.float32))
        matching = sums > 0
        return dict(zip(found.chunks[matching].tolist(), sums[matching].astype(np.float32).tolist(), strict=True))
