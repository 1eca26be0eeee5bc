"""Each RAG_PROFILE reads passages its own way, and has its own signals for the gate."""

from collections.abc import Sequence

from answering import features, reading
from answering.multilingual import features as multilingual_features
from answering.multilingual import reading as multilingual_reading
from answering.reading import Reading
from retrieval.passages import Passage
from retrieval.profiles import is_multilingual

Signals = features.Signals | multilingual_features.Signals


def read(question: str, passages: Sequence[Passage]) -> list[Reading]:
    return (multilingual_reading.read if is_multilingual() else reading.read)(question, passages)


def signals_of(question: str, passages: Sequence[Passage], readings: Sequence[Reading]) -> Signals:
    return (multilingual_features.Signals if is_multilingual() else features.Signals)(question, passages, readings)
