"""The gate: how likely the best quote answers the question, and whether that is likely enough."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

from django.conf import settings

from answering import calibrated
from answering.features import Features
from answering.reading import passage_logits
from answering.results import Format
from retrieval import tokens
from retrieval.fusion import sigmoid
from retrieval.passages import Passage

SHIPPED = Path(__file__).with_name("gates")
FORMULA_THRESHOLD = 0.35


@dataclass(frozen=True)
class Logistic:
    bias: float
    weights: dict[str, float]

    def __call__(self, features: Features) -> float:
        return sigmoid(self.bias + sum(weight * features[name] for name, weight in self.weights.items()))


@dataclass(frozen=True)
class Fitted:
    unit: Logistic
    answer: Logistic
    threshold: float  # for `quotes`, which has nothing behind the gate
    llm_threshold: float  # for the formats that verify afterwards
    fitted_on: str

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.as_json().encode()).hexdigest()[:12]


def own_file() -> Path:
    """A gate that was fitted for this installation, which then takes the shipped one's place."""
    return Path(settings.RAG_DATA_DIR) / f"gate-{settings.RAG_PROFILE}.json"


def fitted() -> Fitted:
    file = own_file() if own_file().exists() else SHIPPED / f"{settings.RAG_PROFILE}.json"
    return _read(file, file.stat().st_mtime_ns)


@cache
def _read(file: Path, changed: int) -> Fitted:
    data = json.loads(file.read_text(encoding="utf-8"))
    return Fitted(**data | {name: Logistic(**data[name]) for name in ("unit", "answer")})


def threshold(answer_format: Format) -> float:
    """A setting goes before a calibration, and that before the gate's own."""
    if calibrated.is_open(answer_format):
        return 0.0
    strict = answer_format == "quotes"
    chosen: float | None = settings.RAG_GATE_THRESHOLD if strict else settings.RAG_GATE_LLM_THRESHOLD
    if chosen is None:
        chosen = calibrated.threshold(answer_format)
    if chosen is not None:
        return chosen
    if settings.RAG_GATE == "formula":
        return FORMULA_THRESHOLD
    return fitted().threshold if strict else fitted().llm_threshold


def formula(question: str, passages: Sequence[Passage]) -> float:
    """The usual gate, kept as a baseline. It measures whether a passage is on the topic, not whether it answers."""
    pages = {(passage.document_id, passage.page or passage.section): passage for passage in reversed(passages)}
    top = [passage for passage in passages if passage in pages.values()][:3]
    asked = set(tokens.query_terms(question))
    overlap = len(asked & set(tokens.terms(" ".join(passage.text for passage in top)))) / max(len(asked), 1)
    return 0.75 * sigmoid(max(passage_logits(question, top))) + 0.25 * overlap
