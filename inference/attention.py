"""Export an encoder's attention as ONNX Runtime's one fused operator.

Traced as it is, each layer reshapes, masks and checks for NaN a matrix that grows with the square of the length.
"""

from functools import partial
from typing import Any

import torch


class _Fused(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, query: Any, key: Any, value: Any, heads: int) -> Any:
        by_head = (states.unflatten(-1, (heads, -1)).transpose(1, 2) for states in (query, key, value))
        return torch.nn.functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, heads: int) -> Any:
        fused = graph.op("com.microsoft::MultiHeadAttention", query, key, value, num_heads_i=heads)
        return fused.setType(query.type())


def _attend(layer: Any, states: Any, *_: Any, **__: Any) -> tuple[Any, None]:
    return _Fused.apply(layer.query(states), layer.key(states), layer.value(states), layer.num_attention_heads), None


def fuse(encoder: Any) -> None:
    """For a BERT-like encoder that reads one unpadded sequence, and so needs no mask."""
    for layer in encoder.encoder.layer:
        layer.attention.self.forward = partial(_attend, layer.attention.self)
