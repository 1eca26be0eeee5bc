"""How postings are laid out in bytes, and the reading and writing of a pack."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import psycopg
from django.db import connection
from numpy.typing import NDArray

from retrieval.models import Pack, Span

POSTING = np.dtype([("chunk", "<i8"), ("frequency", "<u2"), ("length", "<u2")])  # in a segment
ONE_POSTING = struct.Struct("<qHH")  # the same bytes, quicker to write one at a time
ENTRY = np.dtype([("slot", "<u2"), ("frequency", "<u2")])  # in a pack
SLOT = np.dtype([("chunk", "<i8"), ("length", "<u2")])
CAPACITY = 2**15  # chunks in a pack, which bounds the time and memory of one merge

Records = NDArray[np.void]


class Lists(NamedTuple):
    """The entries of many terms, end to end."""

    terms: Sequence[str]
    sizes: NDArray[np.int64]
    entries: Records

    def only(self, kept: NDArray[np.bool_]) -> "Lists":
        """`kept` says of each slot whether it stays. A term may be left with no entries."""
        stays = kept[self.entries["slot"]]
        sizes = np.add.reduceat(stays, self.sizes.cumsum() - self.sizes, dtype=np.int64)
        return Lists(self.terms, sizes, self.entries[stays])

    def rows(self) -> Iterator[tuple[str, bytes]]:
        data, start = self.entries.tobytes(), 0
        for term, end in zip(self.terms, (self.sizes.cumsum() * ENTRY.itemsize).tolist(), strict=True):
            yield term, data[start:end]
            start = end


def fetch(statement: str, values: Sequence[Any] | Mapping[str, Any]) -> list[Any]:
    """Run a query in binary mode. Django's cursor would transfer the bytes as hexadecimal text."""
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        return cursor.execute(statement.encode(), values, binary=True).fetchall()


def joined(rows: Sequence[tuple[str, bytes]], layout: np.dtype[np.void]) -> Lists:
    sizes = np.array([len(data) for _, data in rows], np.int64) // layout.itemsize
    return Lists([term for term, _ in rows], sizes, np.frombuffer(bytearray().join(data for _, data in rows), layout))


def lists_of_pack(pack_id: int) -> Lists:
    return joined(fetch("SELECT term, data FROM retrieval_packedposting WHERE pack_id = %s", [pack_id]), ENTRY)


def lists_of_segment(segment_id: int, chunk_count: int) -> tuple[Records, Lists]:
    """Its slots and its postings, as if it were a pack. A chunk without terms keeps an empty slot."""
    rows = fetch("SELECT term, data FROM retrieval_posting WHERE segment_id = %s", [segment_id])
    terms, sizes, postings = joined(rows, POSTING)
    slots, entries = np.zeros(chunk_count, SLOT), np.empty(len(postings), ENTRY)
    entries["slot"], entries["frequency"] = np.unique(postings["chunk"], return_inverse=True)[1], postings["frequency"]
    for name in ("chunk", "length"):
        slots[name][entries["slot"]] = postings[name]
    return slots, Lists(terms, sizes, entries)


def write(
    index_id: int, scope_id: int, slots: Records, spans: Sequence[Span], rows: Iterable[tuple[str, bytes]]
) -> None:
    """A new pack. The spans come in the order of their slots."""
    pack = Pack.objects.create(
        index_id=index_id,
        scope_id=scope_id,
        chunk_count=len(slots),
        term_count=sum(span.term_count for span in spans),
        slots=slots.tobytes(),
    )
    first = 0
    for span in spans:
        span.pack, span.first, first = pack, first, first + span.chunk_count
    Span.objects.bulk_create(spans, batch_size=1000)
    add_rows(pack.pk, rows)


def add_rows(pack_id: int, rows: Iterable[tuple[str, bytes]]) -> None:
    statement = "COPY retrieval_packedposting (pack_id, term, data) FROM STDIN (FORMAT binary)"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        copy.set_types(["int8", "text", "bytea"])
        for term, data in rows:
            if data:
                copy.write_row((pack_id, term, data))
