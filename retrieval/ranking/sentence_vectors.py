"""The second embedder's vector of each sentence, stored so that a search need not wait for hundreds of them.

They only save time. A search embeds what is missing or outdated itself, and gets the very same numbers.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
from django.conf import settings
from django.db import connection

from inference.runtime import Floats
from inference.store import folder_of
from retrieval.models import SentenceVectors
from retrieval.passages import Passage


def sentences_of(passage: Passage) -> list[str]:
    texts = [passage.text[unit.start : unit.end] for unit in passage.units] or [passage.text]
    return [f"{passage.topic}: {text}" for text in texts]


def maker() -> str:
    """Names the model as it was converted, and how it runs."""
    folder = folder_of("embedder", settings.RAG_SECOND_EMBED_MODEL, settings.RAG_CACHE_DIR)
    return f"{folder.name} {settings.RAG_INFERENCE}"


def _digest(passage: Passage) -> bytes:
    """A chunk's text never changes, but the title that stands before its sentences can."""
    return hashlib.sha256("\n".join(sentences_of(passage)).encode()).digest()[:8]


def packed(vectors: Floats) -> bytes:
    """One byte a dimension."""
    peaks = np.maximum(np.abs(vectors).max(1, keepdims=True), 1e-12)
    return bytes(np.rint(vectors / peaks * 127).astype(np.int8).tobytes())


def cosines(data: bytes, query: Floats) -> Floats:
    vectors = np.frombuffer(data, np.int8).reshape(-1, len(query)).astype(np.float32)
    return np.asarray(vectors @ query / np.maximum(np.linalg.norm(vectors, axis=1), 1), np.float32)


def read(passages: Sequence[Passage]) -> dict[int, bytes]:
    """By chunk id, for those whose vectors are stored and up to date."""
    digests = {passage.chunk_id: _digest(passage) for passage in passages}
    rows = SentenceVectors.objects.filter(chunk_id__in=digests, maker=maker()).values_list("chunk_id", "digest", "data")
    return {chunk_id: bytes(data) for chunk_id, digest, data in rows if bytes(digest) == digests[chunk_id]}


def write(passage: Passage, vectors: Floats) -> None:
    """It does nothing if the chunk has been deleted meanwhile."""
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO retrieval_sentencevectors (chunk_id, maker, digest, data) "
            "SELECT id, %s, %s, %s FROM documents_chunk WHERE id = %s FOR KEY SHARE ON CONFLICT DO NOTHING",
            [maker(), _digest(passage), packed(vectors), passage.chunk_id],
        )
