"""Does a source support a statement? Decided without the LLM, whose "yes" this can overrule."""

from typing import Literal, NamedTuple

from answering.checks import entailment, entities, wording
from answering.checks.evidence import Evidence
from documents.chunking.sentences import split_sentences
from inference.errors import TooLong

LEAST_ENTAILMENT = 0.5
Check = Literal["entities", "wording", "entailment"]


class Fault(NamedTuple):
    check: Check
    reason: str


def repeats(statement: str, text: str) -> bool:
    return wording.words(statement) == wording.words(text)


def fault_in_words(statement: str, evidence: Evidence) -> Fault | None:
    if absent := entities.missing(statement, f"{evidence.heading}\n{evidence.text}"):
        return Fault("entities", f"The source does not mention {', '.join(f'“{entity}”' for entity in absent)}.")
    if how := wording.reversal(statement, evidence.text):
        return Fault("wording", how)
    return None


def fault(statement: str, evidence: Evidence) -> Fault | None:
    """Why the statement may not be shown, or None."""
    if not wording.words(statement):
        return Fault("wording", "It says nothing.")
    if found := fault_in_words(statement, evidence):
        return found
    # One at a time, since a true sentence can carry a false one past the model.
    sentences = [statement[start:end] for start, end in split_sentences(statement)]
    try:
        opinions = entailment.judge([(evidence.whole, sentence) for sentence in sentences])
    except TooLong:
        return Fault("entailment", "It is too long to be checked.")
    weakest = min(opinions)
    if weakest.entailment >= LEAST_ENTAILMENT:
        return None
    contradicted = weakest.contradiction > 0.5
    return Fault(
        "entailment",
        f"The entailment model finds that the source {'contradicts' if contradicted else 'does not say'} it.",
    )
