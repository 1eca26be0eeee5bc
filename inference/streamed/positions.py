"""Where each token is, and how far from each other one."""

import numpy as np
from numpy.typing import NDArray

from inference.runtime import Floats
from inference.streamed.graph import Graph, Value

LONGEST = 512  # tokens
DISTANCES = np.arange(1 - LONGEST, LONGEST)  # from the token that attends to the one that it attends to


def places(graph: Graph) -> Value:
    return graph.op("Range", 0, graph.op("Gather", graph.op("Shape", graph.kept["input_ids"]), 1), 1)


def distances(graph: Graph) -> Value:
    """For each pair of tokens, its place in `DISTANCES`."""
    at = places(graph)
    return graph.op("Sub", graph.op("Add", at, LONGEST - 1), graph.op("Unsqueeze", at, [1]))


def bias(graph: Graph, by_bucket: Floats) -> Value:
    """T5's and MPNet's bias of attention, by head and pair of tokens. Buckets widen with the distance, up to 128."""
    side, far = len(by_bucket) // 2, np.abs(DISTANCES)
    near = side // 2
    widening = np.log(np.maximum(far, near).astype(np.float32) / near) / np.float32(np.log(128 / near))
    buckets: NDArray[np.int64] = np.where(far < near, far, np.minimum(near + (widening * near).astype(int), side - 1))
    return graph.op("Gather", by_bucket[buckets + side * (DISTANCES > 0)].T[None], distances(graph), axis=2)
