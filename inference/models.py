"""The local models. A text that is too long for one is read in windows or refused, never cut."""

import ctypes
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
from tokenizers import Encoding

from inference.runtime import Backend, Floats, Model
from inference.store import prepare

LONGEST_ANSWER_TOKENS = 40


class Embedder(Model):
    role = "embedder"

    def room_after(self, prefix: str) -> int:
        return self.limit - len(self.tokenizer.encode(prefix))

    def embed(self, texts: Sequence[str], prefix: str = "") -> Floats:
        """One unit vector a text. Raises TooLong."""
        vectors = np.array(self.run([self.tokenizer.encode(prefix + text) for text in texts]), dtype=np.float32)
        return _unit(vectors.reshape(len(texts), self.manifest.width))

    def embed_whole(self, texts: Sequence[str], prefix: str = "") -> Floats:
        """One unit vector a text of any length: the mean of its windows."""
        # A prefix can merge with the first word, which may cost a token or two.
        room = self.room_after(prefix) - 4
        windows = [(at, text[a:b]) for at, text in enumerate(texts) for a, b in self.windows(text, room)]
        sums = np.zeros((len(texts), self.manifest.width), dtype=np.float32)
        np.add.at(sums, [at for at, _ in windows], self.embed([window for _, window in windows], prefix))
        return _unit(sums)


class Classifier(Model):
    """A cross-encoder: a reranker with one label, or an entailment model with three."""

    role = "classifier"

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """One row of logits a pair. Raises TooLong."""
        rows = self.run([self.tokenizer.encode(first, second) for first, second in pairs])
        return np.array(rows, dtype=np.float32).reshape(len(pairs), self.manifest.width)

    def relevance(self, query: str, passages: Sequence[str]) -> list[float]:
        """Each passage's logit, which is that of its best window."""
        room = self.room_beside(query)
        windows = []
        for at, text in enumerate(passages):
            if len(whole := self.tokenizer.encode(query, text)) <= self.limit:
                windows.append((at, whole))
            else:
                windows += [(at, self.tokenizer.encode(query, text[a:b])) for a, b in self.windows(text, room)]
        best = [-np.inf] * len(passages)
        for (at, _), row in zip(windows, self.run([window for _, window in windows]), strict=True):
            best[at] = max(best[at], float(row[-1]))
        return best


@dataclass(frozen=True)
class Span:
    """Words that may answer a question, and by how many logits they beat "no answer"."""

    start: int
    end: int
    margin: float


class Reader(Model):
    role = "reader"

    def read(self, question: str, passages: Sequence[str]) -> list[list[Span]]:
        """For each passage, the best answer that begins at each of its tokens."""
        room = self.room_beside(question)
        windows = [(at, a, text[a:b]) for at, text in enumerate(passages) for a, b in self.windows(text, room)]
        encodings = [self.tokenizer.encode(question, window) for _, _, window in windows]
        found: list[list[Span]] = [[] for _ in passages]
        for (at, shift, _), encoding, logits in zip(windows, encodings, self.run(encodings), strict=True):
            found[at] += _spans(encoding, logits, shift)
        return found


def _spans(encoding: Encoding, logits: Floats, shift: int) -> list[Span]:
    starts, ends = logits
    inside = [token for token, sequence in enumerate(encoding.sequence_ids) if sequence == 1]
    offsets, no_answer = encoding.offsets, starts[0] + ends[0]
    spans = []
    for first in inside:
        last = first + int(ends[first : min(first + LONGEST_ANSWER_TOKENS, inside[-1] + 1)].argmax())
        margin = float(starts[first] + ends[last] - no_answer)
        spans.append(Span(shift + offsets[first][0], shift + offsets[last][1], margin))
    return spans


def _unit(vectors: Floats) -> Floats:
    return cast(Floats, vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


M = TypeVar("M", bound=Model)
_loaded: dict[tuple[str, str, str, Backend], Model] = {}
_loading = threading.Lock()


def load(kind: type[M], name: str, cache_dir: Path, backend: Backend = "auto", *, known_as: str = "") -> M:
    """This process's one copy of a model, prepared first if need be."""
    key = (kind.role, name, known_as, backend)
    if key not in _loaded:
        with _loading:
            if key not in _loaded:
                _loaded[key] = kind(prepare(kind.role, name, cache_dir, known_as=known_as), backend)
                if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
                    trim(0)  # glibc would keep the memory that loading took, a tenth of the models' own
    return cast(M, _loaded[key])
