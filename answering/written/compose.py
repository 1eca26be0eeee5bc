"""The `strict` and `synthesis` formats, from a question to a draft.

decompose -> search and gate each part -> extract -> find the quotes -> verify -> write -> completeness
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from itertools import zip_longest
from typing import Any

from answering.checks import support
from answering.checks.quotes import overlap
from answering.results import Draft, Fact, Finding, Format, Part, Sources, Stage, Step, Turn
from answering.written import completeness, premise
from answering.written.decompose import decompose, gated_alone
from answering.written.extract import Extracted, extract
from answering.written.llm import WAITING, Llm
from answering.written.verify import is_verbatim, verify
from answering.written.write import Writer
from retrieval.passages import Passage

MOST_PARTS = 20  # any further ones are reported as missed
Steps = Generator[Step, None, None]


def compose(
    question: str, format: Format, history: Sequence[Turn], find: Callable[[str], Finding]
) -> Generator[Step, None, Draft]:
    """Raises LlmUnavailable. Closing the generator stops the work."""
    work = _Composition(Draft(question), Llm(), cache(find))
    yield from work.search(history)
    if any(part.finding.passed for part in work.parts):
        yield from work.extract()
        yield from work.verify()
    if work.draft.facts:
        yield from work.write(format)
    yield from work.complete()
    return work.draft


@dataclass
class _Part:
    finding: Finding
    extracted: list[Extracted] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)


@dataclass
class _Composition:
    draft: Draft
    llm: Llm
    find: Callable[[str], Finding]
    parts: list[_Part] = field(default_factory=list)
    surplus: list[str] = field(default_factory=list)

    def _stage(self, name: str, **detail: Any) -> Stage:
        self.draft.model = ", ".join(self.llm.used) or None
        calls = self.llm.calls()
        return Stage(name, detail | ({"calls": calls} if calls else {}))

    def search(self, history: Sequence[Turn]) -> Steps:
        message = self.draft.question
        questions, rewritten = yield from decompose(self.llm, message, history, self.find)
        yield self._stage("decompose", questions=questions, rewritten=rewritten)
        self.surplus = questions[MOST_PARTS:]
        for question in questions[:MOST_PARTS]:
            if self.parts:
                yield WAITING
            finding = self.find(question)
            self.parts.append(_Part(gated_alone(finding, message, history) if rewritten else finding))
        self.draft.findings = [part.finding for part in self.parts]
        if rewritten:
            self.draft.question = " ".join(questions)
        gate = [{"question": f.question, "confidence": f.confidence, "passed": f.passed} for f in self.draft.findings]
        yield self._stage("retrieve", parts=gate)

    def extract(self) -> Steps:
        for part in self.parts:
            if part.finding.passed:
                part.extracted = yield from extract(self.llm, part.finding)
        extracted = [item for part in self.parts for item in part.extracted]
        yield self._stage("extract", statements=[item.statement for item in extracted])
        yield self._stage("quotes", found=sum(not item.fault for item in extracted), of=len(extracted))

    def verify(self) -> Steps:
        draft, pool = self.draft, _pooled([part.finding for part in self.parts])
        for part in self.parts:
            for item in part.extracted:
                yield WAITING
                fact, rejected = yield from verify(self.llm, item, part.finding)
                if rejected and rejected not in draft.rejected:
                    draft.rejected.append(rejected)
                if fact is None:
                    continue
                fact = replace(fact, quote=replace(fact.quote, passage=pool[fact.quote.passage.chunk_id]))
                known = next((known for known in draft.facts if _same(known, fact, stands_in=bool(rejected))), None)
                if (known or fact) not in part.facts:
                    part.facts.append(known or fact)
                if known:
                    continue
                if not draft.facts:
                    draft.sources = list(pool.values())
                    yield Sources(draft.sources)
                draft.facts.append(fact)
                yield fact
        shown = [{"statement": f.statement, "verdict": f.verdict, "verbatim": is_verbatim(f)} for f in draft.facts]
        yield self._stage("verify", facts=shown, rejected=[asdict(item) for item in draft.rejected])

    def write(self, format: Format) -> Steps:
        draft, before = self.draft, len(self.draft.rejected)
        writer = Writer({passage.chunk_id: number for number, passage in enumerate(draft.sources, 1)}, draft.rejected)
        if premise.contradicted(draft.question, draft.facts):
            yield writer.note(premise.NOTE)
        if format == "strict":
            yield from writer.as_list(draft.facts)
        else:
            yield from writer.as_prose(self.llm, [(p.finding.question, p.facts) for p in self.parts if p.facts])
        draft.text = writer.text
        yield self._stage("write", rejected=[asdict(item) for item in draft.rejected[before:]])

    def complete(self) -> Steps:
        grounds = []
        for part in self.parts:
            question = part.finding.question
            if part.facts:
                covered, why = yield from completeness.covered(self.llm, part.finding, part.facts)
                self.draft.parts.append(Part(question, "covered" if covered else "missed"))
            elif part.extracted:
                why = "no statement passed the checks"
                self.draft.parts.append(Part(question, "missed"))
            else:
                why = "the LLM found no answer" if part.finding.passed else "the gate found no answer"
                self.draft.parts.append(Part(question, "declined"))
            grounds.append(asdict(self.draft.parts[-1]) | {"why": why})
        self.draft.parts += [Part(question, "missed") for question in self.surplus]
        yield self._stage("completeness", parts=grounds)


def _pooled(findings: Sequence[Finding]) -> dict[int, Passage]:
    """By chunk id, each passage once: every part's best, then every part's second best, and so on."""
    passed = [finding for finding in findings if finding.passed]
    ranked = [passage for rank in zip_longest(*(finding.passages for finding in passed)) for passage in rank if passage]
    pool: dict[int, Passage] = {}
    for passage in ranked + [candidate.quote.passage for finding in passed for candidate in finding.candidates]:
        pool.setdefault(passage.chunk_id, passage)
    return pool


def _same(known: Fact, fact: Fact, *, stands_in: bool) -> bool:
    """One sentence can hold several facts, but needs no stand-in once one of them is shown."""
    repeated = stands_in or is_verbatim(known) or support.repeats(known.statement, fact.statement)
    return (
        repeated
        and overlap(known.quote, fact.quote)
        and known.quote.start <= fact.quote.start <= fact.quote.end <= known.quote.end
    )
