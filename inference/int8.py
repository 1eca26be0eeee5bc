"""Quantise a model's layers in torch, before the export.

ONNX Runtime's quantiser needs the whole model as one float32 file and several copies of it in memory, which a model
of three gigabytes does not allow on a laptop.
"""

from typing import Any

import torch

from inference.samples import LARGEST


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, states: Any, weights: Any, scales: Any) -> Any:
        """Only ever traced, which needs the shape alone."""
        return states.new_ones(*states.shape[:-1], weights.shape[1])

    @staticmethod
    def symbolic(graph: Any, states: Any, weights: Any, scales: Any) -> Any:
        product = graph.op("com.microsoft::DynamicQuantizeMatMul", states, weights, scales)
        return product.setType(states.type().with_sizes([None, weights.type().sizes()[1]]))


class Linear(torch.nn.Linear):  # type: ignore[misc]
    """Without a bias, for a matrix of tokens."""

    def __init__(self, weight: Any) -> None:
        super().__init__(weight.shape[1], weight.shape[0], bias=False, device="meta")
        self.weight: Any = torch.nn.Parameter(weight.detach(), requires_grad=False)

    def quantise(self) -> None:
        scales = self.weight.abs().amax(1).clamp(min=1e-9) / LARGEST
        self.register_buffer("weights", (self.weight / scales[:, None]).round().to(torch.int8).T.contiguous())
        self.register_buffer("scales", scales)
        self.weight = None

    def forward(self, states: Any) -> Any:
        return _Product.apply(states, self.weights, self.scales) if self.weight is None else super().forward(states)


class LinearByToken(Linear):
    """Scales each token on its own. A few run a thousand times higher than the rest, and int8 has one scale for all."""

    def forward(self, states: Any) -> Any:
        peak = states.abs().amax(-1, keepdim=True) + 1e-6
        return super().forward(states / peak) * peak


class Embedding(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, weight: Any) -> None:
        super().__init__()
        self.weights: Any
        self.register_buffer("weights", weight.detach())

    def quantise(self) -> None:
        self.weights = self.weights.half()

    def forward(self, ids: Any) -> Any:
        return self.weights.index_select(0, ids).float()


def quantise(model: Any) -> bool:
    """In place, after which the model can only be exported. False if it is not made of these layers."""
    layers = [layer for layer in model.modules() if isinstance(layer, Linear | Embedding)]
    for layer in layers:
        layer.quantise()
    return bool(layers)
