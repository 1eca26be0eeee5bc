"""How high a search put the evidence."""

import math
from collections.abc import Iterable, Sequence

from answering.evaluation.cases import Case

CUT = 10
PASSAGES_FOR_DOCUMENTS = 20  # searched where documents are ranked, since one may come several times


def depth_for(case: Case) -> int:
    return PASSAGES_FOR_DOCUMENTS if case.names_only_files else CUT


def score(case: Case, found: Sequence[tuple[str, str]]) -> tuple[int | None, float]:
    """The rank of the first evidence, and nDCG@10, from the paths and texts that were found.

    Each piece of evidence counts once, and pieces in one passage count as one.
    """
    if case.names_only_files:
        found = list(dict(found).items())
    left = dict(enumerate(case.grades or [1] * len(case.evidence)))
    gains = [max([left.pop(at, 0) for at in case.pieces_in(path, text)], default=0) for path, text in found[:CUT]]
    rank = next((rank for rank, gain in enumerate(gains, 1) if gain), None)
    return rank, _discounted(gains) / _discounted(sorted([*gains, *left.values()], reverse=True)[:CUT])


def _discounted(gains: Iterable[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
