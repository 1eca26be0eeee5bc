from collections.abc import Sequence

from answering.reading import read
from answering.results import Candidate
from retrieval.fusion import sigmoid
from retrieval.passages import Passage


def weigh(question: str, passages: Sequence[Passage]) -> list[Candidate]:
    found = [Candidate(r.quote, sigmoid(0.3 * r.promise + 0.3 * r.margin), r.answer, r.margin, r.relevance) for r in read(question, passages)]
    return sorted(found, key=lambda c: -c.chance)
