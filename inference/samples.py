"""The texts on which a conversion is calibrated, and then checked against the original."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from inference.judge import INSTRUCTION
from inference.runtime import Feed, Floats, feed_of, open_session
from inference.store import Role

# The samples differ in length and topic, so that a graph traced for one shape fails the check.
SAMPLES = [
    ("Who signs off a release?", "The duty manager signs off every release."),
    ("Backups run every night.", "Backups never run at night. They start at noon and take about 40 minutes."),
    ("How long are logs kept?", "Visitors wear a badge. " * 12 + "Logs are kept for 90 days, and then erased."),
    ("The canteen is open.", "The canteen opens at eight, and is open now."),
    ("Wie lange dauert die Probezeit?", "Die Probezeit dauert höchstens sechs Monate."),
]
SMOOTHING = 0.5
LARGEST = 63  # weight. Seven bits cannot overflow the multiply-add of CPUs without VNNI
LEAST_COSINE = 0.98
MOST_LOGIT_ERROR = 0.6


def feeds_for(role: Role, tokenizer: Tokenizer, inputs: Sequence[str], limit: int) -> list[Feed]:
    pairs: Sequence[tuple[str, str | None]] = SAMPLES
    if role == "embedder":
        pairs = [(text, None) for _, text in SAMPLES]
    if role == "judge":
        pairs = [(f"{text} {INSTRUCTION} {question}", None) for question, text in SAMPLES]
    encodings = [tokenizer.encode(*pair) for pair in pairs]
    return [feed_of(encoding, inputs) for encoding in encodings if len(encoding) <= limit]


def smoothing_scales(peaks: Floats) -> Floats:
    """By how much to move the range of each input channel into the weights (SmoothQuant).

    A few channels of a transformer run a hundred times higher than the rest, and would take all of int8's steps.
    """
    usual = max(float(np.quantile(peaks, 0.5, method="lower")), 1e-3)
    return np.asarray(np.maximum(peaks / usual, 1) ** SMOOTHING, np.float32)


def check(role: Role, converted: Path, feeds: Sequence[Feed], expected: Sequence[Floats]) -> str:
    """Say how closely the converted model gives what is expected; raise if not closely."""
    session = open_session(converted)
    pairs = [(output, session.run(None, feed)[0]) for output, feed in zip(expected, feeds, strict=True)]
    if role in ("embedder", "judge"):
        cosine = min(float(a @ b / np.linalg.norm(a) / np.linalg.norm(b)) for a, b in pairs)
        verdict, close = f"cosine {cosine:.3f}", cosine >= LEAST_COSINE
    else:
        error = float(np.mean([np.abs(a - b).mean() for a, b in pairs]))
        verdict, close = f"mean logit error {error:.2f}", error <= MOST_LOGIT_ERROR
    if not close:
        raise ValueError(f"the export is too far from the original, {verdict}")
    return verdict
