"""The one way into the indexes: both searches within the user's scopes, fused, then reranked."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from django.conf import settings

from accounts.models import User
from documents.chunking.units import Unit
from documents.models import Chunk
from inference.models import Classifier, load
from retrieval import profiles, slots, snapshots, synonyms
from retrieval.backends.registry import backend
from retrieval.filters import NO_LIMITS, Limits, filter_for
from retrieval.index import lifecycle
from retrieval.models import Index
from retrieval.passages import Passage
from retrieval.ranking import copies, paraphrases, rows
from retrieval.ranking.fusion import reciprocal_rank_fusion, sigmoid
from retrieval.text import sections, tokens
from retrieval.text.expansion import Expansion, expand

Mode = Literal["hybrid", "dense", "sparse"]
DEPTH = 50  # taken from each search
DEPTH_PAST_COPIES = 800  # when copies of a few texts fill those places


def reranker() -> Classifier:
    return load(Classifier, settings.RAG_RERANK_MODEL, settings.RAG_CACHE_DIR, settings.RAG_INFERENCE)


def search(
    user: User, query: str, *, top_k: int = 8, mode: Mode = "hybrid", rerank: bool = True, limits: Limits = NO_LIMITS
) -> list[Passage]:
    with slots.slot(user.pk):  # first, so that the user's scopes are those after the wait
        return Retriever(user, mode, rerank, limits).search(query, top_k)


@dataclass
class Retriever:
    user: User
    mode: Mode = "hybrid"
    rerank: bool = True
    limits: Limits = NO_LIMITS
    expand: bool = True
    trial: Index | None = None  # an index to search instead of the live one

    def __post_init__(self) -> None:
        self.reach = filter_for(self.user, self.limits)
        self.index = self.trial or lifecycle.active()

    @slots.slot()
    def search(self, query: str, top_k: int) -> list[Passage]:
        """The best passages first. Raises TooLong for a query that leaves the reranker no room."""
        expanded = self.expanded(query)
        count = max(top_k, profiles.tuning().reranked)
        with_words, with_meaning = self.mode != "dense", self.mode != "sparse"
        recipe, depth = self.index.recipe, max(count, DEPTH)
        meant = [expanded.for_meaning]
        vector = recipe.embedder().embed_whole(meant, recipe.query_prefix)[0] if with_meaning else None
        terms = tokens.query_terms(expanded.for_words, recipe.language) if with_words else []
        with snapshots.one_moment():
            dense, sparse = backend().search(self.index, vector, terms, self.reach, depth)
            hits = _Hits(self, dense, sparse, depth)
            if hits.crowded:
                hits = _Hits(self, *backend().search(self.index, vector, terms, self.reach, DEPTH_PAST_COPIES), depth)
            passages = hits.best(query, count)
        query = expanded.in_words_of(passages)
        if self.rerank:
            passages = _reranked(query, passages)
        if self.rerank and self.mode == "hybrid" and paraphrases.is_on() and paraphrases.is_called_for(passages):
            best = {passage.chunk_id for passage in passages}
            further = [key for key in hits.dense if key not in best][: max(paraphrases.LOOKED_AT - count, 0)]
            passages = paraphrases.reordered(query, passages, hits.load(further))
        return sections.first(query, _exact_first(query, rows.named_first(query, passages)))[:top_k]

    def expanded(self, query: str) -> Expansion:
        return expand(query, synonyms.groups(), self.index.recipe.language) if self.expand else Expansion(query)


class _Hits:
    """The scores that both searches gave, by chunk and best first. Only the chunks that are wanted are loaded."""

    def __init__(self, retriever: Retriever, dense: dict[int, float], sparse: dict[int, float], depth: int) -> None:
        self._findable = Chunk.objects.filter(retriever.reach.in_scope).select_related("version__document")
        found = copies.hits_among(self._findable, {*dense, *sparse})
        self._groups = copies.grouped(found[key] for key in _fused(dense, sparse) if key in found)
        self.dense, self.sparse = (
            dict(islice(copies.once(each, self._groups).items(), depth)) for each in (dense, sparse)
        )
        pairs = ((dense, self.dense), (sparse, self.sparse))
        self.crowded = any(len(given) >= depth > 2 * len(distinct) for given, distinct in pairs)
        self.fused = _fused(self.dense, self.sparse)
        self._scores = self.fused if retriever.mode == "hybrid" else self.dense or self.sparse

    def best(self, query: str, count: int) -> list[Passage]:
        """A long table's passage can rise from beyond `count`, if the query names one of its rows."""
        keys, hits = list(self.fused), {key: group[0] for key, group in self._groups.items()}
        tables = {(hits[key].version_id, hits[key].section) for key in keys[:count] if "| " in hits[key].text}
        beyond = [key for key in keys[count:] if (hits[key].version_id, hits[key].section) in tables]
        return rows.named_first(query, self.load(keys[:count] + beyond))[:count]

    def load(self, keys: list[int]) -> list[Passage]:
        chunks = self._findable.in_bulk(keys)
        dense_ranks, sparse_ranks = (
            {key: rank for rank, key in enumerate(found, 1)} for found in (self.dense, self.sparse)
        )
        return [
            replace(
                passage_of(chunks[key]),
                dense_rank=dense_ranks.get(key),
                sparse_rank=sparse_ranks.get(key),
                similarity=self.dense.get(key),
                bm25=self.sparse.get(key),
                fused=self.fused[key],
                score=self._scores[key],
                also_in=copies.others(self._groups[key]),
            )
            for key in keys
            if key in chunks
        ]


def _fused(dense: dict[int, float], sparse: dict[int, float]) -> dict[int, float]:
    return dict(reciprocal_rank_fusion([(list(dense), profiles.tuning().dense_weight), (list(sparse), 1)]))


def _reranked(query: str, passages: list[Passage]) -> list[Passage]:
    """Order by the reranker's logit, blended with the fused score because the reranker is weak on paraphrases."""
    logits = reranker().relevance(query, [profiles.to_rerank(passage) for passage in passages])
    weight = profiles.tuning().fused_logits
    best_fused = max((passage.fused for passage in passages), default=0)
    scored = [
        replace(passage, logit=logit, score=sigmoid(logit - weight * (best_fused - passage.fused)))
        for passage, logit in zip(passages, logits, strict=True)
    ]
    return sorted(scored, key=lambda passage: -passage.score)


def _exact_first(query: str, passages: list[Passage]) -> list[Passage]:
    """Models see little difference between ERR-4012 and ERR-4013, so a passage with the very code goes first."""
    codes = tokens.codes(query)
    numbers = re.findall(r"(?<![\w.,-])\d{3,}\b", query)

    def exact(passage: Passage) -> int:
        text = f"{passage.heading}\n{passage.text}"
        by_number = numbers and any(code.endswith(tuple(numbers)) for code in tokens.codes(text))
        return sum(tokens.holds_code(text, code) for code in codes) + bool(by_number)

    return sorted(passages, key=lambda passage: -exact(passage)) if codes or numbers else passages


def passage_of(chunk: Chunk) -> Passage:
    document = chunk.version.document
    return Passage(
        chunk_id=chunk.pk,
        version_id=chunk.version_id,
        document_id=document.pk,
        path=document.path,
        title=document.title,
        section=chunk.section,
        text=chunk.text,
        units=tuple(Unit(*unit) for unit in chunk.units),
        trust=document.trust,
        ocr=chunk.ocr,
        page=chunk.page,
        last_page=chunk.last_page,
        lines=(chunk.line, chunk.last_line) if chunk.line and chunk.last_line else None,
        effective_date=document.effective_date,
        overdue=document.is_overdue,
        url=document.url,
    )
