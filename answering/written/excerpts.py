"""Choose what the LLM reads: the best sentences with their neighbours. A small model loses its way in more."""

from collections.abc import Callable

from answering.checks import evidence
from answering.checks.quotes import overlap, whole_sentences
from answering.results import Finding, Quote
from documents.parsers.blocks import Kind

MOST_EXCERPTS = 4
CONTEXT_PER_CHARACTER = 3.5  # tokens of context for each character of excerpts: 1,170 characters at 4k
MOST_CHARACTERS = 6000
OUT_OF_REACH = 6.0  # reranker logits below the best sentence


def shown(excerpt: Quote) -> str:
    """With its heading, and its table's header or its list's lead-in."""
    passage = excerpt.passage
    first = passage.units_in(excerpt.start, excerpt.end)[0]
    lines = [f"({passage.heading})"]
    if first.kind == Kind.ROW:
        lines.append(evidence.header(passage, first))
    elif introduction := evidence.lead_in(passage, first):
        lines.append(passage.text[introduction.start : introduction.end])
    return "\n".join([*lines, excerpt.text])


def choose(finding: Finding, context_tokens: int, fits: Callable[[list[Quote]], bool]) -> list[Quote]:
    """At most one range of each passage, the best first. Whole sentences are added for as long as they fit."""
    room = min(context_tokens / CONTEXT_PER_CHARACTER, MOST_CHARACTERS)
    chosen: dict[int, Quote] = {}

    def add(quote: Quote) -> bool:
        key = quote.passage.chunk_id
        old = chosen.get(key, quote)
        merged = whole_sentences(quote.passage, min(old.start, quote.start), max(old.end, quote.end))
        trial = list((chosen | {key: merged or old}).values())
        small = len(trial) <= MOST_EXCERPTS and sum(len(excerpt.text) for excerpt in trial) <= room
        if not merged or merged == chosen.get(key) or (chosen and not small) or not fits(trial):
            return False
        chosen[key] = merged
        return True

    best = finding.candidates[0].relevance if finding.candidates else 0.0
    leading = [c.quote for c in finding.candidates[:6] if c.relevance >= best - OUT_OF_REACH or c.margin > 0]
    for quote in leading[:3]:
        add(quote)
    # An exception usually follows its rule, and a list its lead-in.
    for quote in leading:
        if any(overlap(quote, excerpt) for excerpt in chosen.values()) or add(quote):
            for wider in reversed(list(evidence.widened(quote))):
                add(wider)
    grew = True
    while grew:
        grew = False
        for excerpt in list(chosen.values()):
            if context_tokens > 8192 or excerpt is next(iter(chosen.values())):
                for wider in reversed(list(evidence.widened(excerpt))):
                    grew |= add(wider)
    return list(chosen.values())
