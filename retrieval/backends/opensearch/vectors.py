"""Vector search in the cluster: exact among few chunks; among many, by their signs, and then exact for the likely.

It is a scan under the asker's filter, in Painless. No graph joins a visible chunk to a hidden one.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from django.conf import settings
from django.db import connection
from pgvector import HalfVector

from inference.runtime import Floats
from retrieval.backends import axes, signs
from retrieval.backends.opensearch import layout
from retrieval.backends.opensearch.client import Json
from retrieval.backends.opensearch.view import Drift, View, highest

MOST_SCANNED = 5000  # visible chunks up to which every cosine is worked out
CANDIDATES = 500  # and four for each result
SPARE = 16  # results beyond the limit, since the cluster and PostgreSQL round a cosine differently
SHIFT = 4  # a score must not be negative
_COSINES = """
    SELECT chunk_id, inner_product(embedding, %(query)s::halfvec) AS cosine FROM {vectors} WHERE scope_id IS NOT NULL
    AND chunk_id = ANY(%(found)s::bigint[] || ARRAY(
        SELECT id FROM documents_chunk WHERE version_id = ANY(%(versions)s::bigint[]) AND scope_id = {scopes}
    )) ORDER BY cosine DESC, chunk_id LIMIT %(limit)s
"""
# A half-precision number's bits, moved into a float's places, give it times 2 ** -112. The query makes up for that.
_COSINE = f"""
    BytesRef vector = doc['vector'].value; byte[] v = vector.bytes; int place = vector.offset;
    double cosine = {SHIFT};
    for (def number : (List) params.query) {{
        int bits = (v[place] & 255) | v[place + 1] << 8; place += 2;
        cosine += (double) number * Float.intBitsToFloat(bits << 13 & (int) 0x8FFFE000L);
    }}
    return cosine;
"""


@cache
def _ceiling(word_count: int) -> str:
    """`signs.Probe.ceilings` for one chunk, written out for this width."""

    def number(start: int, size: int) -> str:
        return " | ".join(f"(b[at + {start + byte}] & 255{'L' * (size > 4)}) << {8 * byte}" for byte in range(size))

    lines = [
        "BytesRef signs = doc['signs'].value; byte[] b = signs.bytes; int at = signs.offset;",
        "List p = params.probe; long word; int distance = 0;",
    ]
    for word in range(word_count):
        lines.append(f"word = {number(8 * word, 8)};")
        for plane in range(signs.PLANES):
            own = f"((Number) p.get({plane * word_count + word})).longValue()"
            lines.append(f"distance += Long.bitCount(word ^ {own}) << {plane};")
    *along, scale = (f"Float.intBitsToFloat({number(8 * word_count + 4 * at, 4)})" for at in range(signs.AXES + 1))
    base, step, *own_along = (f"(double) p.get({signs.PLANES * word_count + at})" for at in range(signs.AXES + 2))
    products = " + ".join(f"{own} * {theirs}" for own, theirs in zip(own_along, along, strict=True))
    lines.append(f"double ceiling = {SHIFT} + {scale} * ({base} - {step} * distance) + {products};")
    return "\n".join(lines)


class Nearest:
    def __init__(self, view: View, query: Floats, limit: int) -> None:
        self._view, self._query, self._limit = view, query, limit
        self._wanted, self._candidates = limit + SPARE, CANDIDATES + 4 * limit
        self._numbers = (query.astype(np.float16).astype(np.float64) * 2.0**112).tolist()
        many = view.totals.chunks > max(MOST_SCANNED, self._candidates)
        self._by_signs = many and settings.RAG_VECTOR_SEARCH != "exact"

    def request(self) -> Json:
        if not self._by_signs:
            return self._exact()
        return layout.best(self._with_ceiling("return Math.max(ceiling, 0);"), self._candidates)

    def best(self, reply: Json) -> dict[int, float]:
        """The cosines are PostgreSQL's, which also scans the pending versions."""
        found = layout.scores_in(reply)
        if self._by_signs and found:
            found = self._rescored(found)
        view = self._view
        view.verify_hits(set(found))
        values: Json = {"query": HalfVector(self._query).to_text(), "found": list(found), "limit": self._limit}
        statement = _COSINES.format(vectors=view.index.vector_table, scopes=view.pending.scopes_sql)
        with connection.cursor() as cursor:
            return dict(cursor.execute(statement, values | view.pending.parameters()).fetchall())

    def _rescored(self, ceilings: dict[int, float]) -> dict[int, float]:
        """If a chunk beyond the candidates could still be among the best, all such chunks are rescored too."""
        [reply] = self._view.ask(self._exact({"terms": {"chunk": list(ceilings)}}))
        cosines = layout.scores_in(reply)
        bar = min(highest(cosines, self._limit).values(), default=0)
        if len(ceilings) == self._candidates and min(ceilings.values()) >= bar:
            source = f"if (ceiling < (double) params.bar) return 0; {_COSINE}"
            [reply] = self._view.ask(
                layout.best(self._with_ceiling(source, bar=bar, query=self._numbers), self._wanted)
            )
            cosines |= {chunk: score for chunk, score in layout.scores_in(reply).items() if score}
        return cosines

    def _exact(self, *filters: Json) -> Json:
        return layout.best(layout.scored(self._view.within(*filters), _COSINE, query=self._numbers), self._wanted)

    def _with_ceiling(self, ending: str, **params: float | Sequence[float]) -> Json:
        index = self._view.index
        if axes.stored(index) is None:  # they were fixed after this index was read
            index.refresh_from_db(fields=["axes"])
        if (directions := axes.stored(index)) is None:  # nothing has been shipped yet
            raise Drift
        probe = signs.probe(self._query, directions)
        numbers = [*probe.planes.view(np.int64).ravel().tolist(), probe.base, probe.step, *probe.along.tolist()]
        source = f"{_ceiling(probe.planes.shape[1])}\n{ending}"
        return layout.scored(self._view.within(), source, probe=numbers, **params)
