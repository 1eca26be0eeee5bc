"""A data folder for one run of the benchmark. It is chosen before Django reads its settings."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PREFIX = "honestrag-bench-"
# The settings that shape speed. All others are dropped, so the run reaches no database, storage or endpoint of yours.
KEPT = (
    *("RAG_CACHE_DIR", "RAG_PROFILE", "RAG_INFERENCE", "RAG_EMBED_", "RAG_RERANK_", "RAG_READER_", "RAG_ENTAILMENT_"),
    *("RAG_CHUNK", "RAG_OCR_", "RAG_PARSE_", "RAG_GATE", "RAG_VECTOR_", "RAG_HNSW_"),
    *("RAG_SECOND_", "RAG_QUESTIONS_", "RAG_QUEUE_"),
    "RAG_OPENSEARCH_",  # the exception, for --size alone: without RAG_SEARCH_BACKEND nothing else goes to the cluster
)


@contextmanager
def data_folder() -> Iterator[None]:
    for name in list(os.environ):
        if name == "DATABASE_URL" or (name.startswith("RAG_") and not name.startswith(KEPT)):
            os.environ[name] = ""  # were it unset, a child process would take it from .env
    with tempfile.TemporaryDirectory(prefix=PREFIX) as scratch:
        os.environ.update(RAG_DATA_DIR=f"{scratch}/data", RAG_RATE_LIMIT="off")
        yield


def holds(data_dir: Path) -> bool:
    return data_dir.parent.name.startswith(PREFIX)
