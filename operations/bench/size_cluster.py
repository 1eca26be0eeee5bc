"""The size benchmark's figures for OpenSearch, on a mirror of the same chunks."""

import io
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from django.conf import settings
from django.core.management import call_command

from accounts.models import User
from inference.errors import SetupError
from inference.runtime import Floats
from operations.bench.figures import Figures
from operations.bench.size_corpus import READERS, Corpus
from operations.bench.size_timing import best_times, recall
from retrieval.backends import choice
from retrieval.backends.opensearch import drift, mirrors, status
from retrieval.backends.registry import backend
from retrieval.filters import filter_for
from retrieval.index import lifecycle
from retrieval.search import DEPTH, search
from retrieval.text import tokens

WARMING = 30  # searches, until Java has compiled the scripts


def measure(chunks: int, queries: int, *, kept: bool) -> Figures:
    """Call it after `size_timing.measure`. The nodes' CPU time is not known here, so all times are elapsed ones."""
    index = lifecycle.active()
    texts, points = zip(*Corpus(chunks, index).queries(queries), strict=True)
    users = {share: User.objects.get(username=f"sees-{share}") for share in READERS}
    reaches = {share: filter_for(user) for share, user in users.items()}

    def by_words(text: str) -> object:
        return backend().search(index, None, tokens.query_terms(text, index.recipe.language), reaches[100], DEPTH)

    def by_meaning(share: int, point: Floats) -> dict[int, float]:
        return backend().search(index, point, [], reaches[share], DEPTH).dense

    settings.RAG_VECTOR_SEARCH = "exact"
    true = {share: [by_meaning(share, point) for point in points] for share in READERS}
    settings.RAG_VECTOR_SEARCH = "bits"
    with _mirrored(kept=kept) as figures:
        print("Timing OpenSearch ...", file=sys.stderr)
        whole = partial(search, users[100], rerank=False)
        for turn in range(WARMING):
            whole(texts[turn % len(texts)])
        figures |= {"bm25_ms": best_times(by_words, texts)["ms"], "search_ms": best_times(whole, texts)["ms"]}
        figures["vectors"] = {}
        for share in READERS:
            nearest = partial(by_meaning, share)
            found = recall(true[share], (nearest(point).items() for point in points))
            figures["vectors"][f"{share}%"] = {"ms": best_times(nearest, points)["ms"], "recall": found}
        # Last, since a node keeps the size that it has worked out for ten seconds.
        return figures | {"megabytes": round(status.size_in_bytes() / 1e6)}


@contextmanager
def _mirrored(*, kept: bool) -> Iterator[Figures]:
    """Searches go to the cluster meanwhile. Its index is deleted afterwards, unless the database is `kept`."""
    copied, began = mirrors.are_whole(), time.perf_counter()
    print("Copying to OpenSearch ...", file=sys.stderr)
    try:
        call_command("backend", choice.OPENSEARCH, stdout=io.StringIO())
        figures = {} if copied else {"copy_seconds": round(time.perf_counter() - began, 1)}
        # PostgreSQL would answer in its place, and be timed under the wrong name.
        if (found := status.of_cluster()).state not in ("ok", "degraded"):
            raise SetupError(f"The search cluster is {found.state}. {found.detail}")
        if problems := drift.problems(lifecycle.active()):
            raise SetupError(problems[0])
        yield figures
    finally:
        if kept:
            choice.move_to(choice.POSTGRES)
        else:
            call_command("backend", choice.POSTGRES, stdout=io.StringIO())
