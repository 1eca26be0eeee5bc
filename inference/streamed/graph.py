"""Build an int8 ONNX graph, and work out beside it what the unquantised model gives for each sample.

Those exact values say which channels to smooth, and at the end they are what the graph is checked against.
"""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from inference.runtime import Feed, Floats, open_session
from inference.samples import LARGEST, smoothing_scales
from inference.streamed.checkpoint import Prefixes, Tensors

WEIGHTS = "model.weights"
PAGE = 4096  # larger tensors go into that file, each on a page of its own, so that they can be mapped
CONTRIBUTED = ("MatMulIntegerToFloat", "MultiHeadAttention")  # ONNX Runtime's own operators


@dataclass(frozen=True)
class Value:
    name: str
    exact: list[NDArray[Any]]  # by sample


class Step(NamedTuple):
    """Builds a part of a model from some of its tensors. Steps hand values on only through `Graph.kept`."""

    reads: Prefixes
    build: Callable[["Graph", Tensors], None]


def _model(graph: onnx.GraphProto) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def _node(kind: str, inputs: Sequence[str], output: str, **attributes: Any) -> onnx.NodeProto:
    domain = "com.microsoft" if kind in CONTRIBUTED else ""
    return helper.make_node(kind, inputs, [output], domain=domain, **attributes)


@cache
def _operator(kind: str, types: tuple[np.dtype[Any] | None, ...], attributes: str) -> Any:
    """A session of one operator, whose inputs are named by their place."""
    given = {str(at): helper.np_dtype_to_tensor_dtype(each) for at, each in enumerate(types) if each is not None}
    names = [str(at) if str(at) in given else "" for at in range(len(types))]
    inputs = [helper.make_tensor_value_info(name, each, None) for name, each in given.items()]
    node = _node(kind, names, "output", **json.loads(attributes))
    graph = helper.make_graph([node], kind, inputs, [helper.make_empty_tensor_value_info("output")])
    return open_session(_model(graph).SerializeToString())


class Graph:
    def __init__(self, folder: Path, feeds: Sequence[Feed]) -> None:
        self._folder, self._samples = folder, len(feeds)
        inputs = [helper.make_tensor_value_info(name, onnx.TensorProto.INT64, [1, "tokens"]) for name in feeds[0]]
        self._graph = helper.make_graph([], "model", inputs, [helper.make_empty_tensor_value_info("output")])
        self._size = self._crc = 0  # of the file of weights
        self.kept = {name: Value(name, [feed[name] for feed in feeds]) for name in feeds[0]}

    def constant(self, array: Any) -> Value:
        array = np.asarray(array, np.float32 if isinstance(array, float) else None, order="C")
        name = f"c{len(self._graph.initializer)}"
        if array.nbytes <= PAGE:
            self._graph.initializer.append(numpy_helper.from_array(array, name))
        else:
            kind, outside = helper.np_dtype_to_tensor_dtype(array.dtype), onnx.TensorProto.EXTERNAL
            tensor = self._graph.initializer.add(name=name, dims=array.shape, data_type=kind, data_location=outside)
            for key, value in {"location": WEIGHTS, "offset": self._size, "length": array.nbytes}.items():
                tensor.external_data.add(key=key, value=str(value))
            with (self._folder / WEIGHTS).open("ab" if self._size else "wb") as file:
                for data in (array.data, bytes(-array.nbytes % PAGE)):
                    self._size += file.write(data)
                    self._crc = zlib.crc32(data, self._crc)
        return Value(name, [array] * self._samples)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        """Add an operator. An input is a Value, None for one that is left out, or a constant."""
        values = [each if each is None or isinstance(each, Value) else self.constant(each) for each in inputs]
        operator = _operator(kind, tuple(each and each.exact[0].dtype for each in values), json.dumps(attributes))
        exact = [
            operator.run(None, {str(at): each.exact[sample] for at, each in enumerate(values) if each})[0]
            for sample in range(self._samples)
        ]
        return self._add(kind, [each.name if each else "" for each in values], exact, **attributes)

    def _add(self, kind: str, inputs: Sequence[str], exact: list[NDArray[Any]], **attributes: Any) -> Value:
        name = f"v{len(self._graph.node)}"
        self._graph.node.append(_node(kind, inputs, name, **attributes))
        return Value(name, exact)

    def cut(self, value: Value, axis: int, start: int, end: int) -> Value:
        return self.op("Slice", value, [start], [end], [axis])

    def rows(self, table: Floats, ids: Value) -> Value:
        """The table is stored in half precision and mapped, so a row takes memory only once it has been used."""
        stored = self.constant(table.astype(np.float16))
        picked = self._add("Gather", [stored.name, ids.name], [])
        return self._add("Cast", [picked.name], [table[each] for each in ids.exact], to=onnx.TensorProto.FLOAT)

    def linear(self, states: Value, weight: Floats, *, by_token: bool = False) -> Value:
        """`by_token` scales each token on its own, for layers where a few run a thousand times higher."""
        states, smoothing = self._smoothed(states)
        if not by_token:
            return self._product(states, self._quantised(states), weight * smoothing)
        peak = self.op("Add", self.op("ReduceMax", self.op("Abs", states), [-1]), 1e-6)
        states = self.op("Div", states, peak)
        return self.op("Mul", self._product(states, self._quantised(states), weight * smoothing), peak)

    def linears(self, states: Value, *layers: tuple[Floats, Floats | None]) -> list[Value]:
        """Layers of a weight and a bias that read the same input, which is quantised only once."""
        states, smoothing = self._smoothed(states)
        quantised = self._quantised(states)
        return [self._product(states, quantised, weight * smoothing, bias) for weight, bias in layers]

    def _smoothed(self, states: Value) -> tuple[Value, Floats]:
        peaks = np.max([np.abs(each).reshape(-1, each.shape[-1]).max(0) for each in states.exact], axis=0)
        smoothing = smoothing_scales(peaks)
        return self.op("Mul", states, 1 / smoothing), smoothing

    def _quantised(self, states: Value) -> list[str]:
        """The names of its bytes, their scale and their zero point."""
        names = [f"{states.name} {part}" for part in ("bytes", "scale", "zero")]
        self._graph.node.append(helper.make_node("DynamicQuantizeLinear", [states.name], names))
        return names

    def _product(self, states: Value, quantised: list[str], weight: Floats, bias: Floats | None = None) -> Value:
        """In int8. It overwrites `weight`."""
        rows = [each.reshape(-1, weight.shape[1]) for each in states.exact]
        products = np.split(np.concatenate(rows) @ weight.T, np.cumsum([len(each) for each in rows])[:-1])
        exact = [product.reshape(*each.shape[:-1], -1) for product, each in zip(products, states.exact, strict=True)]
        scales = np.maximum(np.maximum(weight.max(1), -weight.min(1)), 1e-9) / LARGEST
        weight /= scales[:, None]
        (data, scale, zero), stored = quantised, self.constant(np.rint(weight, out=weight).astype(np.int8).T)
        inputs = [data, stored.name, scale, self.constant(scales).name, zero]
        if bias is not None:
            inputs += ["", self.constant(bias).name]
            exact = [each + bias for each in exact]
        return self._add("MatMulIntegerToFloat", inputs, exact)

    def save(self, output: Value, file: Path) -> None:
        self._graph.node.append(_node("Identity", [output.name], "output"))
        file.write_bytes(_model(self._graph).SerializeToString())

    def snapshot(self) -> dict[str, Any]:
        """Arrays from which `restore` carries on."""
        names = {key: value.name for key, value in self.kept.items()}
        arrays = {f"{key} {at}": each for key, value in self.kept.items() for at, each in enumerate(value.exact)}
        graph = np.frombuffer(self._graph.SerializeToString(), np.uint8)
        return arrays | {"graph": graph, "state": json.dumps([self._size, self._crc, names])}

    def restore(self, arrays: Any) -> None:
        """Raises ValueError, and changes nothing, if the file of weights lost what had been written by then."""
        size, crc, names = json.loads(str(arrays["state"]))
        if zlib.crc32(np.memmap(self._folder / WEIGHTS, np.uint8, "r")[:size].data) != crc:
            raise ValueError("the weights are damaged")
        graph = onnx.GraphProto.FromString(arrays["graph"].tobytes())
        kept = {key: Value(name, [arrays[f"{key} {at}"] for at in range(self._samples)]) for key, name in names.items()}
        with (self._folder / WEIGHTS).open("r+b") as file:
            file.truncate(size)
        self._graph, self.kept, self._size, self._crc = graph, kept, size, crc
