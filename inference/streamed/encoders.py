"""BERT and its relatives, as embedders (the mean over the tokens) or classifiers (of the first token)."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from inference.store import Role
from inference.streamed import positions
from inference.streamed.checkpoint import Tensors
from inference.streamed.graph import Graph, Step, Value


def dense(graph: Graph, tensors: Tensors, states: Value, *names: str) -> list[Value]:
    return graph.linears(states, *((tensors[f"{name}.weight"], tensors[f"{name}.bias"]) for name in names))


@dataclass
class Bert:
    role: Role
    config: dict[str, Any]

    base: ClassVar = "bert."  # before the encoder's tensors in a classifier
    projections: ClassVar = ("attention.self.query", "attention.self.key", "attention.self.value")
    attended: ClassVar = ("attention.output.dense", "attention.output.LayerNorm")
    head: ClassVar = ("bert.pooler.dense", "Tanh", "classifier")
    first_position: ClassVar = 0
    inputs: ClassVar = ["input_ids", "token_type_ids"]

    @property
    def limit(self) -> int:
        return int(self.config["max_position_embeddings"] - self.first_position)

    @property
    def prefix(self) -> str:
        return self.base if self.role == "classifier" else ""

    def steps(self) -> list[Step]:
        layers = [f"{self.prefix}encoder.layer.{number}." for number in range(self.config["num_hidden_layers"])]
        return [
            Step(self.for_embedding(), self.embed),
            *(Step((layer,), partial(self._layer, layer, layer == layers[-1])) for layer in layers),
            Step((self.head[0], self.head[2]), self._classify) if self.role == "classifier" else Step((), self._pool),
        ]

    def for_embedding(self) -> tuple[str, ...]:
        return (f"{self.prefix}embeddings.",)

    def embed(self, graph: Graph, tensors: Tensors) -> None:
        name = f"{self.prefix}embeddings."
        states = graph.rows(tensors[f"{name}word_embeddings.weight"], graph.kept["input_ids"])
        if (by_place := tensors.get(f"{name}position_embeddings.weight")) is not None:
            states = graph.op("Add", states, graph.rows(by_place[self.first_position :], positions.places(graph)))
        if (by_type := tensors.get(f"{name}token_type_embeddings.weight")) is not None:
            types = graph.kept.get("token_type_ids")
            states = graph.op("Add", states, graph.op("Gather", by_type, types) if types else by_type[0])
        graph.kept["states"] = self.normalised(graph, tensors, states, f"{name}LayerNorm")

    def normalised(self, graph: Graph, tensors: Tensors, states: Any, name: str) -> Value:
        weight, bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        return graph.op("LayerNormalization", states, weight, bias, epsilon=self.config["layer_norm_eps"])

    def attend(self, graph: Graph, tensors: Tensors, layer: str, query: Value, key: Value, value: Value) -> Value:
        heads = self.config["num_attention_heads"]
        return graph.op("MultiHeadAttention", query, key, value, None, None, graph.kept.get("bias"), num_heads=heads)

    def _layer(self, layer: str, is_last: bool, graph: Graph, tensors: Tensors) -> None:
        states = graph.kept["states"]
        projected = dense(graph, tensors, states, *(layer + name for name in self.projections))
        attended = self.attend(graph, tensors, layer, *projected)
        if is_last and self.role == "classifier":  # which reads only the first token
            states, attended = graph.cut(states, 1, 0, 1), graph.cut(attended, 1, 0, 1)
        states = graph.op("Add", states, *dense(graph, tensors, attended, layer + self.attended[0]))
        states = self.normalised(graph, tensors, states, layer + self.attended[1])
        widened = graph.op("Gelu", *dense(graph, tensors, states, f"{layer}intermediate.dense"))
        states = graph.op("Add", states, *dense(graph, tensors, widened, f"{layer}output.dense"))
        graph.kept["states"] = self.normalised(graph, tensors, states, f"{layer}output.LayerNorm")

    def _pool(self, graph: Graph, _: Tensors) -> None:
        graph.kept["output"] = graph.op("ReduceMean", graph.kept["states"], [0, 1], keepdims=0)

    def _classify(self, graph: Graph, tensors: Tensors) -> None:
        """One token costs next to nothing, so it is not quantised."""

        def exactly(states: Value, name: str) -> Value:
            return graph.op("Add", graph.op("MatMul", states, tensors[f"{name}.weight"].T), tensors[f"{name}.bias"])

        pooler, activation, classifier = self.head
        first = graph.op("Reshape", graph.kept["states"], [-1])
        graph.kept["output"] = exactly(graph.op(activation, exactly(first, pooler)), classifier)


class Roberta(Bert):
    base = "roberta."
    head = ("classifier.dense", "Tanh", "classifier.out_proj")
    first_position = 2  # the first two are for padding
    inputs = ["input_ids"]


class MPNet(Roberta):
    projections = ("attention.attn.q", "attention.attn.k", "attention.attn.v")
    attended = ("attention.attn.o", "attention.LayerNorm")

    def for_embedding(self) -> tuple[str, ...]:
        return "embeddings.", "encoder.relative_attention_bias."

    def embed(self, graph: Graph, tensors: Tensors) -> None:
        super().embed(graph, tensors)
        graph.kept["bias"] = positions.bias(graph, tensors["encoder.relative_attention_bias.weight"])


class Deberta(Bert):
    """Version 3. Its attention adds to each pair's score what each of the two makes of the distance between them."""

    base = "deberta."
    projections = ("attention.self.query_proj", "attention.self.key_proj", "attention.self.value_proj")
    head = ("pooler.dense", "Gelu", "classifier")
    inputs = ["input_ids"]

    def for_embedding(self) -> tuple[str, ...]:
        return "deberta.embeddings.", "deberta.encoder.rel_embeddings.", "deberta.encoder.LayerNorm."

    def embed(self, graph: Graph, tensors: Tensors) -> None:
        super().embed(graph, tensors)
        by_bucket = tensors["deberta.encoder.rel_embeddings.weight"]
        graph.kept["by_bucket"] = self.normalised(graph, tensors, by_bucket, "deberta.encoder.LayerNorm")
        buckets = graph.op("Gather", self._buckets(), positions.distances(graph))
        graph.kept["buckets"] = graph.op("Expand", buckets, [1, self.config["num_attention_heads"], 1, 1])

    def _buckets(self) -> Any:
        """For each of the distances. The near ones have a bucket each, and the others share ever wider ones."""
        span, far = self.config["position_buckets"], np.abs(positions.DISTANCES)
        near = span // 2
        widened = np.ceil(np.log(np.maximum(far, near) / near) / np.log((self.limit - 1) / near) * (near - 1)) + near
        signed = np.where(far <= near, far, widened).astype(np.int64) * -np.sign(positions.DISTANCES)
        return np.clip(signed + span, 0, 2 * span - 1)

    def attend(self, graph: Graph, tensors: Tensors, layer: str, query: Value, key: Value, value: Value) -> Value:
        heads = self.config["num_attention_heads"]
        scale = (3 * self.config["hidden_size"] / heads) ** -0.5

        def by_head(states: Value, order: list[int]) -> Value:
            return graph.op("Transpose", graph.op("Reshape", states, [0, 0, heads, -1]), perm=order)

        def of_buckets(name: str, order: list[int]) -> Any:
            embedded = graph.kept["by_bucket"].exact[0]
            projected = embedded @ tensors[f"{layer}{name}.weight"].T + tensors[f"{layer}{name}.bias"]
            return (projected * scale).reshape(1, len(embedded), heads, -1).transpose(order)

        across, along = [0, 2, 1, 3], [0, 2, 3, 1]
        of_queries = graph.op("MatMul", by_head(query, across), of_buckets(self.projections[1], along))
        of_keys = graph.op("MatMul", of_buckets(self.projections[0], across), by_head(key, along))
        bias = graph.op(
            "Add",
            graph.op("GatherElements", of_queries, graph.kept["buckets"], axis=3),
            graph.op("GatherElements", of_keys, graph.kept["buckets"], axis=2),
        )
        return graph.op("MultiHeadAttention", query, key, value, None, None, bias, num_heads=heads, scale=scale)
