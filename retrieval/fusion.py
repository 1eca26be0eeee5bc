import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

K = 60


def reciprocal_rank_fusion(rankings: Iterable[Sequence[int]]) -> list[tuple[int, float]]:
    """Ids with their fused scores, best first. Ties go to the lower id."""
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, item in enumerate(ranking, 1):
            scores[item] += 1 / (K + rank)
    return sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))


def sigmoid(logit: float) -> float:
    return 0.5 * (1 + math.tanh(logit / 2))
