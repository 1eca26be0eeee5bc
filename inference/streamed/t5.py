"""The judge as an ONNX graph. `inference.t5` is the same on torch, and says why it is laid out as it is."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from inference.store import Role
from inference.streamed import positions
from inference.streamed.checkpoint import Tensors
from inference.streamed.graph import Graph, Step, Value

BIAS = "encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
ENCODER_NORM = "encoder.final_layer_norm.weight"
DECODER_NORM = "decoder.final_layer_norm.weight"
# The first token attends only to itself, so the decoder's own queries and keys are not needed.
OF_A_DECODER = ("layer.0.SelfAttention.o.", "layer.0.SelfAttention.v.", "layer.0.layer_norm.", "layer.1.", "layer.2.")


def _normalised(graph: Graph, states: Value) -> Value:
    ones = np.ones(states.exact[0].shape[-1], np.float32)
    return graph.op("SimplifiedLayerNormalization", states, ones, epsilon=1e-6)


def _projected(graph: Graph, tensors: Tensors, layer: str, states: Value, *names: str) -> list[Value]:
    norm = tensors[f"{layer}layer_norm.weight"]
    weights = [tensors[f"{layer}{name}.weight"] * norm for name in names]
    return graph.linears(_normalised(graph, states), *((weight, None) for weight in weights))


def _feed_forward(graph: Graph, tensors: Tensors, layer: str, states: Value) -> Value:
    gate, value = _projected(graph, tensors, layer, states, "DenseReluDense.wi_0", "DenseReluDense.wi_1")
    gated = graph.op("Mul", graph.op("Gelu", gate, approximate="tanh"), value)
    return graph.op("Add", states, graph.linear(gated, tensors[f"{layer}DenseReluDense.wo.weight"], by_token=True))


@dataclass
class FirstStep:
    role: Role
    config: dict[str, Any]

    limit: ClassVar = positions.LONGEST
    inputs: ClassVar = ["input_ids"]

    def steps(self) -> list[Step]:
        encoders = [f"encoder.block.{number}." for number in range(self.config["num_layers"])]
        decoders = [f"decoder.block.{number}." for number in range(self.config["num_decoder_layers"])]
        return [
            Step(("shared.",), self._embed),
            *(Step((block,), partial(self._encode, block)) for block in encoders),
            Step((ENCODER_NORM,), self._end_encoding),
            *(Step(tuple(block + name for name in OF_A_DECODER), partial(self._decode, block)) for block in decoders),
            Step(("lm_head.", DECODER_NORM), partial(self._reply, decoders)),
        ]

    def _embed(self, graph: Graph, tensors: Tensors) -> None:
        table = tensors["shared.weight"]
        graph.kept["states"] = graph.rows(table, graph.op("Squeeze", graph.kept["input_ids"], [0]))
        graph.kept["state"] = graph.constant(table[:1].copy())  # a reply begins with token 0

    def _encode(self, block: str, graph: Graph, tensors: Tensors) -> None:
        if BIAS in tensors:  # the first block's serves them all
            graph.kept["bias"] = positions.bias(graph, tensors[BIAS])
        states, layer = graph.kept["states"], f"{block}layer.0."
        projected = _projected(graph, tensors, layer, states, *(f"SelfAttention.{name}" for name in "qkv"))
        inputs = *(graph.op("Unsqueeze", each, [0]) for each in projected), None, None, graph.kept["bias"]
        attended = graph.op("MultiHeadAttention", *inputs, num_heads=self.config["num_heads"], scale=1.0)
        out = tensors[f"{layer}SelfAttention.o.weight"]
        states = graph.op("Add", states, graph.linear(graph.op("Squeeze", attended, [0]), out, by_token=True))
        graph.kept["states"] = _feed_forward(graph, tensors, f"{block}layer.1.", states)

    def _end_encoding(self, graph: Graph, tensors: Tensors) -> None:
        del graph.kept["bias"]
        states = graph.kept["states"] = _normalised(graph, graph.kept["states"])
        prompt = graph.kept["prompt"] = graph.op("Mul", states, tensors[ENCODER_NORM])
        graph.kept["transposed"] = graph.op("Transpose", prompt)
        heads = np.eye(self.config["num_heads"], dtype=np.float32).repeat(self.config["d_kv"], 1)
        graph.kept["heads"] = graph.constant(heads)

    def _decode(self, block: str, graph: Graph, tensors: Tensors) -> None:
        state, heads = graph.kept["state"], graph.kept["heads"]
        norms = [tensors[f"{block}layer.{number}.layer_norm.weight"] for number in (0, 1)]
        own = {name: tensors[f"{block}layer.0.SelfAttention.{name}.weight"] for name in "vo"}
        cross = {name: tensors[f"{block}layer.1.EncDecAttention.{name}.weight"] for name in "qkvo"}
        state = graph.op("Add", state, graph.linear(_normalised(graph, state), own["o"] @ (own["v"] * norms[0])))
        query = graph.op("Mul", graph.linear(_normalised(graph, state), cross["q"] * norms[1]), heads)
        scores = graph.op("MatMul", graph.linear(query, cross["k"].T, by_token=True), graph.kept["transposed"])
        attention = graph.kept[f"{block}attention"] = graph.op("Softmax", scores)
        values = graph.linear(graph.op("MatMul", attention, graph.kept["prompt"]), cross["v"])
        attended = graph.op("ReduceSum", graph.op("Mul", values, heads), [0])
        state = graph.op("Add", state, graph.linear(attended, cross["o"]))
        state = graph.kept["state"] = _feed_forward(graph, tensors, f"{block}layer.2.", state)
        graph.kept[f"{block}reply"] = _normalised(graph, state)

    def _reply(self, blocks: list[str], graph: Graph, tensors: Tensors) -> None:
        attentions, replies = ([graph.kept[block + name] for block in blocks] for name in ("attention", "reply"))
        parts = [
            graph.constant(np.array([self.config["d_model"], len(blocks), self.config["num_heads"]], np.float32)),
            graph.kept["states"],
            graph.op("Transpose", graph.op("Concat", *attentions, axis=0)),
            graph.op("Concat", *replies, axis=0),
            graph.op("Softmax", graph.linear(replies[-1], tensors["lm_head.weight"] * tensors[DECODER_NORM])),
        ]
        graph.kept["output"] = graph.op("Concat", *(graph.op("Reshape", part, [-1]) for part in parts), axis=0)
