"""Synthetic chunks, the same for the same size, and loading them straight into merged packs."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np
from django.core.management.color import no_style
from django.db import connection, transaction
from numpy.typing import NDArray

from accounts.actions import add_user
from accounts.models import Tag, User
from documents import access
from documents.models import Chunk, Document, Version
from inference.runtime import Floats
from retrieval.backends.postgres import bm25, packs, signing
from retrieval.models import Index, Segment, Span
from retrieval.text import tokens

WORDS = 200_000  # drawn by Zipf's law
STOP_WORDS = 50  # the commonest, which chunks have and queries lack
LENGTHS = (40, 260)  # words in a chunk
QUERY_WORDS = 6
DOCUMENT = 20  # chunks
PACK = 16_000  # chunks; the packs that merging leaves alone have 11,000 to 33,000
TOPICS = 1000
LATENT = 48  # dimensions in which the vectors mostly vary
SCOPES = (1, 9, *[10] * 9)  # each one's percentage of the chunks, and of the topics
READERS = {100: len(SCOPES), 10: 2, 1: 1}  # by the percentage that they see: how many of the scopes they hold


@dataclass(frozen=True)
class Block:
    """The chunks of one pack."""

    scope: int
    first: int  # chunk id
    size: int
    like: int = 0  # the first chunk id of a block whose text it repeats

    def words(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each chunk's length, and the ranks of all their words."""
        chance = np.random.default_rng([1, self.like or self.first])
        lengths = chance.integers(*LENGTHS, self.size, endpoint=True)
        return lengths, _ranks(chance, int(lengths.sum()), 0)


def _ranks(chance: np.random.Generator, count: int, commonest: int) -> NDArray[np.int64]:
    return np.exp(chance.uniform(np.log(commonest + 1), np.log(WORDS + 1), count)).astype(np.int64) - 1


class Corpus:
    def __init__(self, chunks: int, index: Index) -> None:
        self.index, embedder = index, index.recipe.embedder()
        self.blocks, first = [], 1
        for scope, share in enumerate(np.cumsum(SCOPES).tolist()):
            while size := min(PACK, chunks * share // 100 + 1 - first):
                self.blocks.append(Block(scope, first, size))
                first += size
        # The commoner words are the embedder's own, so that a query takes as long to embed as a real one.
        known = embedder.tokenizer.get_vocab()
        real = [word for word in sorted(known, key=known.__getitem__) if word.isascii() and word.isalpha()]
        real = [w for w in real if w not in tokens.STOP_WORDS and tokens.terms(w, index.recipe.language) == [w]]
        made_up = ("zq" + "".join(letters) for letters in product("bcfhjkmpqvwxz", repeat=5))
        self.words = np.array([*real, *islice(made_up, WORDS)][:WORDS], object)
        chance = np.random.default_rng(2)
        self._centres = chance.standard_normal((TOPICS, LATENT), np.float32)
        self._axes = chance.standard_normal((LATENT, embedder.manifest.width), np.float32)

    def queries(self, count: int) -> list[tuple[str, Floats]]:
        """Words and a vector. The vectors are on any topic, whoever asks."""
        chance = np.random.default_rng(3)
        texts = [" ".join(self.words[_ranks(chance, QUERY_WORDS, STOP_WORDS)]) for _ in range(count)]
        return list(zip(texts, self._vectors(chance, chance.integers(0, TOPICS, count)), strict=True))

    def texts(self, block: Block) -> Iterator[list[str]]:
        lengths, ranks = block.words()
        return (words.tolist() for words in np.split(self.words[ranks], lengths.cumsum()[:-1]))

    def _vectors(self, chance: np.random.Generator, topics: NDArray[np.int64]) -> Floats:
        vectors = (self._centres[topics] + chance.standard_normal((len(topics), LATENT), np.float32)) @ self._axes
        vectors += 3 * chance.standard_normal(vectors.shape, np.float32)
        unit: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit

    @transaction.atomic
    def load(self) -> None:
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL session_replication_role = replica")  # foreign keys go unchecked
        scopes = [access.audience([f"team-{number}"], acting_user=None).pk for number in range(len(SCOPES))]
        for share, held in READERS.items():
            add_user(f"sees-{share}", tags=[f"team-{number}" for number in range(held)], acting_user=None)
        for block in self.blocks:
            segments = self._load_documents(block, scopes[block.scope])
            self._load_vectors(block, scopes[block.scope])
            self._load_postings(block, scopes[block.scope], segments)

    @transaction.atomic
    def load_shared(self, count: int) -> tuple[User, User]:
        """Documents of one chunk, twice: for a user with one scope, and for a user with a scope for each."""
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL session_replication_role = replica")
        one, many = (add_user(name, tags=[name], acting_user=None) for name in ("one", "many"))
        own = many.tags.get()
        whole = access.audience(["one"], acting_user=None).pk
        for first in range(1, count + 1, PACK):
            block = Block(0, first, min(PACK, count + 1 - first))
            self._load_postings(block, whole, self._load_documents(block, whole, 1))
            self._load_vectors(block, whole)
            twin = replace(block, first=first + count, like=first)
            self._load_documents(twin, whole, 1)
            self._load_vectors(twin, whole)
            for number, words in enumerate(self.texts(twin), twin.first):
                scope = access.scope_with([own, Tag.objects.create(name=f"colleague-{number}")]).pk
                bm25.write_segment(self.index, number, [(number, words)], scope)
        places = {"documents_document": "current_id", "documents_chunk": "id", self.index.vector_table: "chunk_id"}
        with connection.cursor() as cursor:
            for table, key in places.items():
                of_segment = f"FROM retrieval_segment s WHERE s.version_id = t.{key} AND NOT s.merged"
                cursor.execute(f"UPDATE {table} t SET scope_id = s.scope_id {of_segment}")
            for statement in connection.ops.sequence_reset_sql(no_style(), [Version, Chunk]):
                cursor.execute(statement)
        signing.write(self.index, self.index.segments.all())
        return one, many

    def _load_documents(self, block: Block, scope_id: int, size: int = DOCUMENT) -> list[Segment]:
        lengths, index_id = block.words()[0], self.index.pk
        documents, versions, segments = [], [], []
        for start in range(0, block.size, size):
            number, own = block.first + start, lengths[start : start + size]
            counted = {"scope_id": scope_id, "index_id": index_id, "chunk_count": len(own)}
            documents.append(Document(path=f"{number}.txt", status="ready", current_id=number, **counted))
            versions.append(Version(pk=number, document=documents[-1], state=Version.State.LIVE))
            segments.append(Segment(version_id=number, term_count=int(own.sum()), merged=True, **counted))
        Document.objects.bulk_create(documents)
        Version.objects.bulk_create(versions)
        columns = "id, version_id, position, index_id, scope_id, text, section, preamble, units, ocr, hidden, held"
        with connection.cursor() as cursor, cursor.copy(f"COPY documents_chunk ({columns}) FROM STDIN") as copy:
            for at, words in enumerate(self.texts(block)):
                place = (block.first + at, block.first + at - at % size, at % size, index_id, scope_id)
                copy.write_row((*place, " ".join(words), "", "", "[]", False, False, False))
        return Segment.objects.bulk_create(segments)

    def _load_vectors(self, block: Block, scope_id: int) -> None:
        chance = np.random.default_rng([4, block.first])
        lowest, highest = (TOPICS * sum(SCOPES[:end]) // 100 for end in (block.scope, block.scope + 1))
        vectors = self._vectors(chance, chance.integers(lowest, highest, block.size)).astype(">f2")
        head = struct.pack(">HH", vectors.shape[1], 0)  # of pgvector's binary form
        statement = f"COPY {self.index.vector_table} (chunk_id, scope_id, embedding) FROM STDIN (FORMAT binary)"
        with connection.cursor() as cursor, cursor.copy(statement) as copy:
            copy.set_types(["int8", "int8", "bytea"])
            for chunk_id, vector in enumerate(vectors, block.first):
                copy.write_row((chunk_id, scope_id, head + vector.tobytes()))

    def _load_postings(self, block: Block, scope_id: int, segments: list[Segment]) -> None:
        lengths, ranks = block.words()
        pairs, frequencies = np.unique(ranks * PACK + np.repeat(np.arange(block.size), lengths), return_counts=True)
        held, sizes = np.unique(pairs // PACK, return_counts=True)
        entries, slots = np.empty(len(pairs), packs.ENTRY), np.empty(block.size, packs.SLOT)
        entries["slot"], entries["frequency"] = pairs % PACK, frequencies
        slots["chunk"], slots["length"] = block.first + np.arange(block.size), lengths
        spans = [Span(segment=s, chunk_count=s.chunk_count, term_count=s.term_count) for s in segments]
        rows = packs.Lists(self.words[held].tolist(), sizes, entries).rows()
        packs.write(self.index.pk, scope_id, slots, spans, sorted(rows))
