"""Does a source support a statement? Decided without the LLM, whose "yes" this can overrule."""

from typing import Literal, NamedTuple

from answering.checks import entailment, entities, wording
from answering.checks.evidence import Evidence
from documents.chunking.sentences import split_sentences
from inference.errors import TooLong

LEAST_ENTAILMENT = 0.2  # the model gives up to 0.1 to what a source merely leaves open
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


def fault(statement: str, evidence: Evidence, least: float = LEAST_ENTAILMENT) -> Fault | None:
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
    if any(opinion.contradiction > 0.5 for opinion in opinions):
        return Fault("entailment", "The entailment model finds that the source contradicts it.")
    if any(opinion.entailment < least for opinion in opinions):
        return Fault("entailment", "The entailment model finds that the source does not say it.")
    return None
