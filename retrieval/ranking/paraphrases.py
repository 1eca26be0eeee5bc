"""When the reranker finds nothing relevant, the question is off the topic or shares no words with its answer.

The reranker's order then means little, and embedders that were trained on paraphrases do better, above all on single
sentences. A small second embedder reads every sentence, and a larger third one the few that come closest.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
from django.conf import settings

from inference.models import Embedder, load
from inference.runtime import Floats
from retrieval.passages import Passage
from retrieval.ranking import sentence_vectors
from retrieval.ranking.fusion import sigmoid

UNCONVINCED = -2.0  # the best passage's logit
LOOKED_AT = 64  # passages
CLOSEST = 10  # sentences, each of another passage
# In logits: a standard deviation of the index's cosines, whose spread differs tenfold between embedders, and a unit
# of the closest sentence's cosine.
OWN_LOGITS, SECOND_LOGITS = 1.5, 60
OWN_COSINE = 0.015  # what that standard deviation adds to a sentence's cosine, in choosing the closest
REMEMBERED = 20_000  # vectors, about 40 MB
_remembered: dict[bytes, Floats] = {}


def is_on() -> bool:
    return bool(settings.RAG_SECOND_EMBED_MODEL != "off")


def model_names() -> list[str]:
    """The names of the extra embedders that are in use."""
    names = [settings.RAG_SECOND_EMBED_MODEL, settings.RAG_THIRD_EMBED_MODEL]
    return [name for name in names if name != "off"] if is_on() else []


def embedder(name: str = "") -> Embedder:
    return load(Embedder, name or settings.RAG_SECOND_EMBED_MODEL, settings.RAG_CACHE_DIR, settings.RAG_INFERENCE)


def is_called_for(reranked: Sequence[Passage]) -> bool:
    return len(reranked) > 1 and all((passage.logit or 0) < UNCONVINCED for passage in reranked)


def _vectors(name: str, texts: Sequence[str]) -> list[Floats]:
    """Embedding them all can take a second, so they are remembered."""
    keys = [hashlib.sha256(f"{name} {text}".encode()).digest() for text in texts]
    found = {key: vector for key in keys if (vector := _remembered.get(key)) is not None}
    new = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
    found.update(zip(new, embedder(name).embed_whole(list(new.values())), strict=True))
    if len(_remembered) > REMEMBERED:
        _remembered.clear()
    _remembered.update(found)
    return [found[key] for key in keys]


def cosines_with(name: str, query: str, texts: Sequence[str]) -> Floats:
    asked, *vectors = _vectors(name, [query, *texts])
    return np.array([asked @ vector for vector in vectors], dtype=np.float32)


def _standing(passages: Sequence[Passage]) -> Floats:
    """Their cosines in the index, as standard scores."""
    least = min((passage.similarity for passage in passages if passage.similarity is not None), default=0.0)
    cosines = np.array([passage.similarity or least for passage in passages], dtype=np.float32)
    cosines -= cosines.mean()
    cosines /= max(float(cosines.std()), 1e-4)
    return cosines


def _closest_sentences(query: str, passages: Sequence[Passage], standing: Floats) -> list[float]:
    """For each passage, the cosine of its closest sentence."""
    second, *third = model_names()
    sentences = {passage.chunk_id: sentence_vectors.sentences_of(passage) for passage in passages}
    stored = sentence_vectors.read(passages)
    lacking = {key: texts for key, texts in sentences.items() if key not in stored}
    made = iter(_vectors(second, [query, *chain.from_iterable(lacking.values())]))
    asked = next(made)
    stored |= {key: sentence_vectors.packed(np.array(list(islice(made, len(texts))))) for key, texts in lacking.items()}
    cosines = [sentence_vectors.cosines(stored[passage.chunk_id], asked) for passage in passages]
    best = [float(each.max()) for each in cosines]
    if not third:
        return best
    chosen = np.argsort(-(np.array(best) + OWN_COSINE * standing), kind="stable")[:CLOSEST].tolist()
    texts = [sentences[passages[at].chunk_id][cosines[at].argmax()] for at in chosen]
    closer = dict(zip(chosen, cosines_with(third[0], query, texts).tolist(), strict=True))
    return [closer.get(at, min(closer.values())) for at in range(len(passages))]


def reordered(query: str, reranked: Sequence[Passage], further: Sequence[Passage]) -> list[Passage]:
    """Both together, best first. Where a passage has no logit or cosine, the lowest of the others stands in."""
    passages = [*reranked, *further]
    logits = [passage.logit for passage in reranked if passage.logit is not None]
    standing = _standing(passages)
    worths = [
        (min(logits) if passage.logit is None else passage.logit) + OWN_LOGITS * float(own) + SECOND_LOGITS * closest
        for passage, own, closest in zip(passages, standing, _closest_sentences(query, passages, standing), strict=True)
    ]
    # Shift the scores so that the best one equals the reranker's highest logit.
    shift = max(logits) - max(worths)
    order = sorted(zip(passages, worths, strict=True), key=lambda pair: -pair[1])
    return [replace(passage, score=sigmoid(worth + shift)) for passage, worth in order]
