"""A local model's opinion on whether one text follows from another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from django.conf import settings

from inference.errors import SetupError
from inference.models import Classifier, load


class Opinion(NamedTuple):
    entailment: float
    contradiction: float


def model() -> Classifier:
    classifier = load(Classifier, settings.RAG_ENTAILMENT_MODEL, settings.RAG_CACHE_DIR, settings.RAG_INFERENCE)
    if not set(Opinion._fields) <= set(classifier.manifest.labels):
        raise SetupError(
            f"RAG_ENTAILMENT_MODEL must name a model with the labels entailment and contradiction, but "
            f"{settings.RAG_ENTAILMENT_MODEL} has {', '.join(classifier.manifest.labels)}."
        )
    return classifier


def judge(pairs: Sequence[tuple[str, str]]) -> list[Opinion]:
    """One opinion for each premise and hypothesis. Raises TooLong for a hypothesis that leaves no room.

    A long premise is read in windows, and the window that is least neutral decides.
    """
    classifier = model()
    windows = [
        (at, premise[start:end], hypothesis)
        for at, (premise, hypothesis) in enumerate(pairs)
        for start, end in classifier.windows(premise, classifier.room_beside(hypothesis) - 2)
    ]
    logits = classifier.logits([(premise, hypothesis) for _, premise, hypothesis in windows])
    columns = [classifier.manifest.labels.index(label) for label in Opinion._fields]
    opinions = [Opinion(0.0, 0.0)] * len(pairs)
    for (at, _, _), row in zip(windows, logits, strict=True):
        odds = np.exp(row - row.max())
        opinions[at] = max(opinions[at], Opinion(*(odds[columns] / odds.sum()).tolist()), key=sum)
    return opinions
