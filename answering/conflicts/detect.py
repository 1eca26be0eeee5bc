"""Find sources that answer a question differently."""

from collections.abc import Sequence

from answering.checks import entailment
from answering.results import Disagreement, Fact, Finding


def find_conflicts(findings: Sequence[Finding], facts: Sequence[Fact]) -> list[Disagreement]:
    found = []
    for finding in findings:
        answers = [c.quote for c in finding.candidates if c.margin > 0] if finding.passed else []
        rival = next((q for q in answers if q.passage.document_id != answers[0].passage.document_id), None)
        if rival:
            opinions = entailment.judge([(answers[0].text, rival.text), (rival.text, answers[0].text)])
            if min(opinion.contradiction for opinion in opinions) > 0.9:
                found.append(Disagreement((answers[0], rival)))
    return found
