"""The gate: how likely the best quote answers the question, and whether that is likely enough."""

from collections.abc import Sequence

from django.conf import settings

from answering import calibrated
from answering.gatefile import FORMULA_THRESHOLD as FORMULA_THRESHOLD
from answering.gatefile import SHIPPED as SHIPPED
from answering.gatefile import Fitted as Fitted
from answering.gatefile import Logistic as Logistic
from answering.gatefile import fitted as fitted
from answering.gatefile import own_file as own_file
from answering.gatefile import own_threshold
from answering.reading import passage_logits
from answering.results import Format
from retrieval import tokens
from retrieval.fusion import sigmoid
from retrieval.passages import Passage


def threshold(answer_format: Format) -> float:
    """A setting goes before a calibration, and that before the gate's own."""
    if calibrated.is_open(answer_format):
        return 0.0
    strict = answer_format == "quotes"
    chosen: float | None = settings.RAG_GATE_THRESHOLD if strict else settings.RAG_GATE_LLM_THRESHOLD
    if chosen is None:
        chosen = calibrated.threshold(answer_format)
    return own_threshold(answer_format) if chosen is None else chosen


def formula(question: str, passages: Sequence[Passage]) -> float:
    """The usual gate, kept as a baseline. It measures whether a passage is on the topic, not whether it answers."""
    pages = {(passage.document_id, passage.page or passage.section): passage for passage in reversed(passages)}
    top = [passage for passage in passages if passage in pages.values()][:3]
    asked = set(tokens.query_terms(question))
    overlap = len(asked & set(tokens.terms(" ".join(passage.text for passage in top)))) / max(len(asked), 1)
    return 0.75 * sigmoid(max(passage_logits(question, top))) + 0.25 * overlap
