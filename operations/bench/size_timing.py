"""The figures of the size benchmark."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.util import find_spec
from statistics import mean, median
from typing import Any, TypeVar

import psutil
from django.conf import settings
from django.db import connection

from accounts.models import User
from documents.models import Chunk
from inference.runtime import Floats
from operations.bench.figures import Figures, timed
from operations.bench.size_corpus import READERS, Corpus
from retrieval.backends import choice
from retrieval.backends.postgres import bits, bm25, hnsw, signing, vectors
from retrieval.filters import SearchFilter, filter_for
from retrieval.index import lifecycle
from retrieval.models import Index
from retrieval.search import DEPTH, search
from retrieval.text import tokens

T = TypeVar("T")
ROUNDS = 3
LARGEST_REFERENCE = 200_000  # bm25s needs all the text in memory to build its index


def measure(chunks: int, queries: int, graph: bool) -> Figures:
    choice.move_to(choice.POSTGRES)  # a kept database may have been left in the middle of a copy
    index = lifecycle.active()
    corpus = Corpus(chunks, index)
    figures: Figures = {"chunks": chunks, "queries": queries}
    if not Chunk.objects.exists():
        figures["load"] = _once(f"Loading {chunks:,} synthetic chunks", corpus.load)
        analyse()
    if index.segments.filter(signs=None).exists():
        figures["signing"] = _once("Writing the signs", signing.fill)
        analyse()
    index.refresh_from_db()
    if graph and not hnsw.is_whole(index):
        figures["hnsw_build"] = _once("Building the HNSW graph", lambda: hnsw.build(index))
    print("Timing ...", file=sys.stderr)
    texts, points = zip(*corpus.queries(queries), strict=True)
    users = {share: User.objects.get(username=f"sees-{share}") for share in READERS}
    figures["bm25"] = _words(corpus, texts, filter_for(users[100]), compare=chunks <= LARGEST_REFERENCE)
    figures["search"] = {}
    for kind in ("exact", "bits", "hnsw") if graph else ("exact", "bits"):
        settings.RAG_VECTOR_SEARCH = kind
        figures["search"][kind] = best_times(lambda text: search(users[100], text, rerank=False), texts)
    figures["vectors"] = {
        f"{share}%": _meaning(index, points, filter_for(user), graph) for share, user in users.items()
    }
    return figures | {"megabytes": _sizes(index)}


def _value(statement: str, *values: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchone()[0] if cursor.description else None


def analyse() -> None:
    _value("VACUUM (ANALYZE)")


def cpu_seconds(*, workers: bool = True) -> float:
    """Of this process, its database session, and the parallel workers, which are ended children of the server."""
    session = psutil.Process(_value("SELECT pg_backend_pid()"))
    server = psutil.Process(session.ppid()).cpu_times()
    return (
        time.process_time() + sum(session.cpu_times()[:2]) + workers * (server.children_user + server.children_system)
    )


def _once(label: str, work: Callable[[], None]) -> Figures:
    print(f"{label} ...", file=sys.stderr)
    began, cpu = time.perf_counter(), cpu_seconds()
    work()
    return {"seconds": round(time.perf_counter() - began, 1), "cpu_seconds": round(cpu_seconds() - cpu, 1)}


def best_times(work: Callable[[T], object], inputs: Sequence[T]) -> Figures:
    """The median over the inputs of each one's best time, and the mean CPU time."""
    work(inputs[0])
    best, cpu = [float("inf")] * len(inputs), cpu_seconds()
    for _ in range(ROUNDS):
        for at, given in enumerate(inputs):
            best[at] = min(best[at], timed(partial(work, given)))
    spent = (cpu_seconds() - cpu) / (ROUNDS * len(inputs))
    return {"ms": round(1000 * median(best), 2), "cpu_ms": round(1000 * spent, 2)}


def _words(corpus: Corpus, texts: Sequence[str], reach: SearchFilter, *, compare: bool) -> Figures:
    queries = [tokens.query_terms(text, corpus.index.recipe.language) for text in texts]

    def ours(terms: list[str]) -> list[float]:
        return [score for _, score in bm25.search(corpus.index, terms, reach, DEPTH)]

    if not (compare and find_spec("bm25s")):
        return {"ours": best_times(ours, queries)}
    reference = _reference(corpus)

    def theirs(terms: list[str]) -> Any:
        return reference.retrieve([terms], k=DEPTH, show_progress=False).scores[0]

    figures: Figures = {"ours": best_times(ours, queries), "bm25s": best_times(theirs, queries)}
    pairs = (pair for terms in queries for pair in zip(ours(terms), theirs(terms), strict=False))
    difference = max(abs(our - float(their)) for our, their in pairs)
    return figures | {"ratio": round(figures["ours"]["ms"] / figures["bm25s"]["ms"], 1), "score_difference": difference}


def _reference(corpus: Corpus) -> Any:
    import bm25s  # optional

    logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets its own to DEBUG
    folder = settings.RAG_DATA_DIR / "bm25s"
    if not folder.exists():
        built = bm25s.BM25(k1=bm25.K1, b=bm25.B, method="lucene")
        built.index([words for block in corpus.blocks for words in corpus.texts(block)], show_progress=False)
        built.save(folder.with_suffix(".draft"), show_progress=False)
        folder.with_suffix(".draft").rename(folder)
    return bm25s.BM25.load(folder, show_progress=False)


def _meaning(index: Index, points: Sequence[Floats], reach: SearchFilter, graph: bool) -> Figures:
    """`bits` is the default search, exact where it chooses so. The graph is forced on every user."""
    ways = vectors.scan, vectors.search, hnsw.search
    exact, default, walk = (partial(way, index, reach=reach, limit=DEPTH) for way in ways)
    true = [dict(exact(point)) for point in points]
    settings.RAG_VECTOR_SEARCH = "bits"
    figures: Figures = {"exact": best_times(exact, points), "bits": best_times(default, points)}
    figures["bits_recall"] = recall(true, map(default, points))
    figures["bits_used"] = mean(bits.search(index, point, reach, DEPTH) is not None for point in points)
    if graph:
        settings.RAG_VECTOR_SEARCH = "hnsw"
        figures["hnsw"], figures["hnsw_recall"] = best_times(walk, points), recall(true, map(walk, points))
        figures["hnsw_used"] = hnsw.suits(index, reach)
    return figures


def recall(true: Iterable[dict[int, float]], found: Iterable[Iterable[tuple[int, float]]]) -> float:
    shares = (len(best.keys() & dict(hits).keys()) / len(best) for best, hits in zip(true, found, strict=True))
    return round(mean(shares), 4)


def _sizes(index: Index) -> dict[str, int]:
    def size(*relations: str) -> int:
        return sum(_value("SELECT pg_total_relation_size(to_regclass(%s))", name) or 0 for name in relations)

    sizes = {
        "chunks": size("documents_chunk"),
        "postings": size(*(f"retrieval_{name}" for name in ("segment", "posting", "pack", "span", "packedposting"))),
        "vectors": size(index.vector_table) - size(hnsw.name(index)),
        "signs": size("retrieval_segmentsigns"),
        "hnsw": size(hnsw.name(index)),
    }
    return {name: round(count / 1e6) for name, count in sizes.items()}
