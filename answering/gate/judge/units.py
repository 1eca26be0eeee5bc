"""Score each sentence, item and row of the shortlist with the two small models, to learn what the judge should read."""

import math
import re
from dataclasses import dataclass, field

from django.conf import settings

from answering.checks.evidence import own_words
from answering.gate.judge.pool import Pool, Wording
from answering.results import Quote
from documents.chunking.units import Unit
from documents.parsers.blocks import Kind
from retrieval import profiles
from retrieval.passages import Passage
from retrieval.ranking import paraphrases
from retrieval.search import reranker
from retrieval.text import days, names, tokens

SENTENCE_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKED = 24  # units, for each way of wording the inquiry
LONGEST_HEADING = 110  # characters
LONGEST_TEXT = 700
THE_ROW = 5  # puts the row that was named before all others
UNRANKED = 8  # the place of a passage that a search did not give
_NUMBERED_CELL = re.compile(r"^(\w+): (\d{1,9});")  # the first, which names the row
_NUMBERED = re.compile(r"\b([a-z]+) #?(\d{1,9})\b")


@dataclass
class Scored:
    """One unit. Each list has a value for each way of wording the inquiry: alone, then in its context."""

    passage: Passage
    position: int  # among the passage's units
    ranks: list[int]  # of the passage
    passage_logits: list[float]
    cosines: list[float] = field(default_factory=list)
    relevances: list[float] = field(default_factory=list)  # empty until the reranker has read it
    file_name: str = ""  # where the question names what only the file's name or folder says
    is_the_row: bool | None = None  # None unless the question names a day, or a number in one of the columns

    @property
    def unit(self) -> Unit:
        return self.passage.units[self.position]

    @property
    def quote(self) -> Quote:
        return Quote(self.passage, self.unit.start, self.unit.end)

    @property
    def text(self) -> str:
        """A row comes as `header: value` pairs."""
        return own_words(self.quote)[:LONGEST_TEXT] if self.unit.kind == Kind.ROW else " ".join(self.quote.text.split())

    @property
    def headed(self) -> str:
        return f"{self.file_name}{profiles.brief_heading(self.passage)[-LONGEST_HEADING:]}: {self.text}"

    def closeness(self, way: int) -> float:
        """The weights here and in `promise` are rounded from a logistic regression on training questions."""
        standing = 0.15 * self.passage_logits[way] - 0.9 * math.log1p(self.ranks[way])
        standing += THE_ROW * bool(self.is_the_row)
        return 9 * self.cosines[way] + standing + 0.4 * math.log1p(self.unit.end - self.unit.start)

    def promise(self, way: int) -> float:
        return 0.3 * self.relevances[way] + self.closeness(way) if self.relevances else -math.inf


def embedder_name() -> str:
    return str(settings.RAG_SECOND_EMBED_MODEL if paraphrases.is_on() else SENTENCE_EMBEDDER)


def file_name(passage: Passage, question: str) -> str:
    """As an outermost heading, if it holds a word of the question that the passage and its headings lack."""
    words = names.words_beyond(passage.path, passage.heading)[-LONGEST_HEADING:]
    named = set(tokens.query_terms(question)) & set(tokens.terms(words))
    return f"{words} > " if named and named - set(tokens.terms(f"{passage.heading} {passage.text}")) else ""


def score(pool: Pool) -> list[Scored]:
    ways = pool.wording.ways
    by_way = [_passage_logits(pool, way) for way in range(len(ways))]
    ranks = {
        passage.chunk_id: [found.get(passage.chunk_id, UNRANKED) for found in pool.ranks] for passage in pool.shortlist
    }
    named = {passage.chunk_id: file_name(passage, pool.wording.in_context) for passage in pool.shortlist}
    units = [
        Scored(passage, position, ranks[passage.chunk_id], list(logits), file_name=named[passage.chunk_id])
        for passage, *logits in zip(pool.shortlist, *by_way, strict=True)
        for position, unit in enumerate(passage.units)
        if unit.kind != Kind.HEADER or not any(other.kind == Kind.ROW for other in passage.units)
    ]
    for row in (unit for unit in units if unit.unit.kind == Kind.ROW):
        row.is_the_row = _is_the_row(row, pool.wording)
    texts = [unit.headed for unit in units]
    for wording in ways:
        for unit, cosine in zip(units, paraphrases.cosines_with(embedder_name(), wording, texts), strict=True):
            unit.cosines.append(float(cosine))
    for way in range(len(ways)):
        rerank(sorted(units, key=lambda unit: -unit.closeness(way))[:RERANKED], ways)
    return units


def _is_the_row(row: Scored, wording: Wording) -> bool | None:
    """To the models "week 19" is as close to week 29. Of a conversation, the last question that names a row counts."""
    numbers = {label.casefold(): number for label, number in _NUMBERED_CELL.findall(row.text)}
    for question in (wording.alone, wording.earlier):
        if asked := [(word, number) for word, number in _NUMBERED.findall(question.casefold()) if word in numbers]:
            named = asked if question is wording.alone else asked[-1:]
            return any(int(number) == int(numbers[word]) for word, number in named)
        if (covered := days.covers(row.quote.text, question)) is not None:
            return covered
    return None


def rerank(units: list[Scored], ways: list[str]) -> None:
    unread = [unit for unit in units if not unit.relevances]
    for wording in ways:
        for unit, logit in zip(unread, reranker().relevance(wording, [u.headed for u in unread]), strict=True):
            unit.relevances.append(logit)


def _passage_logits(pool: Pool, way: int) -> list[float]:
    """A passage brings its logit along only if one search was made."""
    known = [passage.logit if len(pool.ranks) == 1 else None for passage in pool.shortlist]
    texts = [profiles.to_rerank(passage) for passage, logit in zip(pool.shortlist, known, strict=True) if logit is None]
    lacking = iter(reranker().relevance(pool.wording.ways[way], texts))
    return [next(lacking) if logit is None else logit for logit in known]
