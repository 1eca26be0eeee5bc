"""When the reranker finds nothing relevant, the question is off the topic or shares no words with its answer.

The reranker's order then means little. A second embedder, trained on paraphrases, errs elsewhere than the index's own.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from django.conf import settings

from inference.models import Embedder, load
from inference.runtime import Floats
from retrieval.fusion import sigmoid
from retrieval.passages import Passage

UNCONVINCED = -4.0  # the best passage's logit
LOOKED_AT = 48
# What a unit of each embedder's cosine is worth in logits. The second one's cosines spread three times as far.
OWN_LOGITS, SECOND_LOGITS = 100, 30
REMEMBERED = 20_000  # vectors, about 35 MB
_remembered: dict[bytes, Floats] = {}


def is_on() -> bool:
    return bool(settings.RAG_SECOND_EMBED_MODEL != "off")


def embedder() -> Embedder:
    return load(Embedder, settings.RAG_SECOND_EMBED_MODEL, settings.RAG_CACHE_DIR, settings.RAG_INFERENCE)


def is_called_for(reranked: Sequence[Passage]) -> bool:
    return len(reranked) > 1 and all((passage.logit or 0) < UNCONVINCED for passage in reranked)


def _vectors(texts: Sequence[str]) -> list[Floats]:
    """Embedding them all takes a second, so they are remembered."""
    keys = [hashlib.sha256(f"{settings.RAG_SECOND_EMBED_MODEL} {text}".encode()).digest() for text in texts]
    found = {key: vector for key in keys if (vector := _remembered.get(key)) is not None}
    new = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
    found.update(zip(new, embedder().embed_whole(list(new.values())), strict=True))
    if len(_remembered) > REMEMBERED:
        _remembered.clear()
    _remembered.update(found)
    return [found[key] for key in keys]


def reordered(query: str, reranked: Sequence[Passage], further: Sequence[Passage]) -> list[Passage]:
    """Both together, best first. Where a passage has no logit or cosine, the lowest of the others stands in."""
    passages = [*reranked, *further]
    asked, vectors = embedder().embed_whole([query])[0], _vectors([f"{p.heading}\n{p.text}" for p in passages])
    logits = [passage.logit for passage in reranked if passage.logit is not None]
    least_cosine = min((passage.similarity for passage in passages if passage.similarity is not None), default=0.0)
    worths = [
        (min(logits) if passage.logit is None else passage.logit)
        + OWN_LOGITS * (passage.similarity or least_cosine)
        + SECOND_LOGITS * float(asked @ vector)
        for passage, vector in zip(passages, vectors, strict=True)
    ]
    # The best passage scores no higher than the reranker put any.
    shift = max(logits) - max(worths)
    order = sorted(zip(passages, worths, strict=True), key=lambda pair: -pair[1])
    return [replace(passage, score=sigmoid(worth + shift)) for passage, worth in order]
