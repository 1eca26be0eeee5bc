"""Does a sentence settle a yes-or-no question? The reader cannot tell, as it looks for words to extract."""

import re

import numpy as np

from answering.checks import entailment
from answering.reading import Reading, topic_of, with_header

LONGEST_LEAD = 400  # characters of the unit and the one before it
_INVERTED = re.compile(
    r"(?:^|[.,;] )(?P<verb>is|are|am|was|were|do|does|did|can|could|should|must|may|will|would|has|have) "
    r"(?P<subject>(?:the|my|an?|our) \S+|\S+) (?P<rest>.+)",
    re.IGNORECASE,
)


def as_statement(question: str) -> str:
    """Put the subject before the verb, which is near enough a statement for the entailment model."""
    question = question.rstrip("? ")
    found = _INVERTED.search(question)
    return f"{found['subject']} {found['verb'].lower()} {found['rest']}." if found else f"{question}."


def openness(question: str, reading: Reading) -> float:
    """The log-odds that the unit neither confirms nor denies it."""
    before = reading.passage.units[max(reading.position - 1, 0)].start
    short = reading.unit.end - before < LONGEST_LEAD
    text = reading.passage.text[before : reading.unit.end] if short else with_header(reading)
    opinion = entailment.judge([(f"{topic_of(reading.passage)}: {text}", as_statement(question))])[0]
    settled = float(np.clip(sum(opinion), 1e-3, 1 - 1e-3))
    return float(np.log((1 - settled) / settled))
