"""The stack that a tutorial builds: sentence-transformers in fp32, rank_bm25, FAISS and a cross-encoder.

It runs our models' original weights with each library's defaults, in this process, so it pays for no HTTP, database,
permission check or audit.
"""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from django.conf import settings

from documents.models import Chunk
from inference import hub, store
from inference.errors import SetupError
from retrieval.models import Index
from retrieval.ranking.fusion import reciprocal_rank_fusion
from retrieval.search import DEPTH, passage_of

RERANKED = 30
RESULTS = 8


def require(*modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise SetupError(
            f"The comparison needs {' and '.join(missing)}. Install the `bench` extra: pip install -e '.[bench]' in a "
            "checkout, or pip install rank_bm25 faiss-cpu bm25s."
        )


class UsualStack:
    def __init__(self, index: Index) -> None:
        from sentence_transformers import CrossEncoder, SentenceTransformer  # loads torch

        from inference.originals import best_device

        self.recipe = recipe = index.recipe
        options = {"device": best_device(), "local_files_only": True}
        self.embedder = SentenceTransformer(_weights("embedder", recipe.embed_model), **options).float()
        self.reranker = CrossEncoder(_weights("classifier", settings.RAG_RERANK_MODEL), **options).float()
        chunks = Chunk.objects.filter(index_id=index.pk).select_related("version__document").order_by("pk")
        self.embedded = [recipe.document_prefix + chunk.preamble + chunk.text for chunk in chunks]
        self.passages = [f"{passage.heading}\n{passage.text}" for passage in map(passage_of, chunks)]
        self._encode(self.embedded[:8])  # warm up

    def _encode(self, texts: Sequence[str]) -> Any:
        return self.embedder.encode(texts, prompt="", normalize_embeddings=True, show_progress_bar=False)

    def embed(self) -> None:
        """All chunks in one call, which sorts them by length into batches of 32."""
        self.vectors = self._encode(self.embedded)

    def build_indexes(self) -> None:
        import faiss
        from rank_bm25 import BM25Okapi

        self.dense = faiss.IndexFlatIP(self.vectors.shape[1])
        self.dense.add(self.vectors)
        self.sparse = BM25Okapi([_words(passage) for passage in self.passages])

    def search(self, question: str) -> list[str]:
        depth = min(DEPTH, len(self.passages))
        dense = self.dense.search(self._encode([self.recipe.query_prefix + question]), depth)[1][0]
        sparse = (-self.sparse.get_scores(_words(question))).argsort()[:depth]
        fused = reciprocal_rank_fusion([(dense.tolist(), 1), (sparse.tolist(), 1)])[:RERANKED]
        found = [self.passages[at] for at, _ in fused]
        scores = self.reranker.predict([(question, passage) for passage in found], show_progress_bar=False)
        return [found[at] for at in (-scores).argsort()[:RESULTS]]


def _weights(role: store.Role, name: str) -> str:
    return hub.original(store.Manifest.load(store.prepare(role, name, settings.RAG_CACHE_DIR)).source, role)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
