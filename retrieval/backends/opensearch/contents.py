"""What a mirror should hold for some versions, read from the postings and vectors in PostgreSQL."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.runtime import Floats
from retrieval.backends.opensearch import layout
from retrieval.backends.opensearch.client import Json
from retrieval.backends.postgres import packs
from retrieval.models import Index, Pack, Span

_CHUNKS = """
    SELECT c.id, c.version_id, s.scope_id, s.id, row_number() OVER (PARTITION BY s.id ORDER BY c.id) - 1,
    substring(halfvec_send(v.embedding) FROM 5)
    FROM retrieval_segment s JOIN documents_chunk c ON c.version_id = s.version_id AND c.index_id = s.index_id
    JOIN {vectors} v ON v.chunk_id = c.id
    WHERE s.index_id = %s AND s.version_id = ANY(%s) AND s.scope_id IS NOT NULL AND c.scope_id IS NOT NULL
"""
_UNMERGED = "SELECT term, string_agg(data, ''::bytea) FROM retrieval_posting WHERE segment_id = ANY(%s) GROUP BY term"


@dataclass(frozen=True)
class Contents:
    rows: Sequence[tuple[int, int, int, int, int, bytes]]  # of _CHUNKS
    terms: dict[int, tuple[str, int]]  # by chunk: each term as often as it occurs, and how many that makes

    def ids(self) -> set[str]:
        return {layout.entry_id(version, number) for _, version, _, _, number, _ in self.rows}

    def entries(self, part: slice, axes: Floats) -> Iterator[tuple[str, Json]]:
        rows = self.rows[part]
        vectors = np.frombuffer(b"".join(row[-1] for row in rows), ">f2").reshape(len(rows), -1).astype(np.float32)
        for (chunk, version, scope, segment, number, _), coded in zip(rows, layout.encoded(vectors, axes), strict=True):
            terms, length = self.terms.get(chunk, ("", 0))
            ids = {"chunk": chunk, "version": version, "scope": scope, "segment": segment}
            yield layout.entry_id(version, number), {**ids, "terms": terms, "length": length, **coded}


def of(index: Index, version_ids: Collection[int]) -> Contents:
    """Call it within one snapshot. Each pack is read once, however many of the versions are in it."""
    rows = packs.fetch(_CHUNKS.format(vectors=index.vector_table), [index.pk, list(version_ids)])
    segment_ids = list({row[3] for row in rows})
    unmerged = packs.joined(packs.fetch(_UNMERGED, [segment_ids]), packs.POSTING)
    terms = by_chunk(unmerged, unmerged.entries["chunk"])
    spans: dict[int, list[Span]] = defaultdict(list)
    for span in Span.objects.filter(segment__in=segment_ids):
        spans[span.pack_id].append(span)
    for pack in Pack.objects.filter(pk__in=spans):
        wanted = np.zeros(pack.chunk_count, bool)
        for span in spans[pack.pk]:
            wanted[span.first :][: span.chunk_count] = True
        lists = packs.lists_of_pack(pack.pk).only(wanted)
        terms |= by_chunk(lists, np.frombuffer(pack.slots, packs.SLOT)["chunk"][lists.entries["slot"]])
    return Contents(rows, terms)


def by_chunk(lists: packs.Lists, chunk_ids: NDArray[Any]) -> dict[int, tuple[str, int]]:
    """Turn postings around. `chunk_ids` has the chunk of each entry."""
    order = np.argsort(chunk_ids, kind="stable")
    frequencies = lists.entries["frequency"][order].astype(np.int64)
    numbers = np.repeat(np.arange(len(lists.terms)), lists.sizes)[order]
    words = np.array(lists.terms, object)[np.repeat(numbers, frequencies)].tolist()
    ids, firsts = np.unique(chunk_ids[order], return_index=True)
    bounds = pairwise([*(frequencies.cumsum() - frequencies)[firsts].tolist(), len(words)])
    return {chunk: (" ".join(words[a:b]), b - a) for chunk, (a, b) in zip(ids.tolist(), bounds, strict=True)}
