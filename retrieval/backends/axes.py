"""The directions in which an index's embedder puts every passage and every question, found from fixed texts."""

from functools import cache
from pathlib import Path

import numpy as np

from inference.models import Embedder
from inference.runtime import Floats
from retrieval.backends import signs
from retrieval.models import Index


def stored(index: Index) -> Floats | None:
    """None until `fix` has been called for the index."""
    if index.axes is None:
        return None
    return np.frombuffer(index.axes, "<f2").reshape(signs.AXES, -1).astype(np.float32)


def fix(index: Index) -> Floats:
    """The first call stores them for good, since another machine would embed the texts a little differently."""
    while (found := stored(index)) is None:
        recipe = index.recipe
        Index.objects.filter(pk=index.pk, axes=None).update(
            axes=_find(recipe.embedder(), recipe.document_prefix, recipe.query_prefix)
        )
        index.refresh_from_db(fields=["axes"])
    return found


@cache
def _find(embedder: Embedder, document_prefix: str, query_prefix: str) -> bytes:
    texts = Path(__file__).with_name("landmarks.txt").read_text(encoding="utf-8").splitlines()
    passages = embedder.embed_whole([text for text in texts if not text.endswith("?")], document_prefix)
    questions = embedder.embed_whole([text for text in texts if text.endswith("?")], query_prefix)
    return signs.axes_through(np.array([passages.mean(axis=0), questions.mean(axis=0)])).astype("<f2").tobytes()
