"""Graph operations as TensorFlow Lite operators, all of which runtime 2.9 has."""

from collections.abc import Sequence
from typing import Any, final

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import DTypeLike, NDArray

from harlab.export.graph import Elementwise, Graph, Operand, Reduction, Shape, Tensor
from harlab.export.lite.flatbuffer import File, Subgraph
from harlab.export.rounding import to_int8
from harlab.models.features import Floats

_OPERATORS: dict[Elementwise | Reduction, tuple[str, str]] = {
    "add": ("ADD", "AddOptions"),
    "subtract": ("SUB", "SubOptions"),
    "multiply": ("MUL", "MulOptions"),
    "divide": ("DIV", "DivOptions"),
    "maximum": ("MAXIMUM", ""),
    "less": ("LESS", ""),
    "where": ("SELECT_V2", ""),
    "abs": ("ABS", ""),
    "sqrt": ("SQRT", ""),
    "mean": ("MEAN", "ReducerOptions"),
    "max": ("REDUCE_MAX", "ReducerOptions"),
    "min": ("REDUCE_MIN", "ReducerOptions"),
}
_RELU, _LINEAR = schema.ActivationFunctionType.RELU, schema.ActivationFunctionType.NONE

_Input = Tensor | NDArray[Any]


def _ints(values: Sequence[int]) -> NDArray[np.int32]:
    return np.array(values, np.int32)


def _resized(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


@final
class LiteGraph(Graph):
    """One subgraph of `file`. With `int8`, weights are stored as integers; arithmetic stays in float32."""

    def __init__(self, file: File, *, int8: bool) -> None:
        self.subgraph, self.int8 = Subgraph(file), int8

    def input(self, name: str, shape: Shape, dtype: DTypeLike = np.float32) -> Tensor:
        return Tensor(self, self.subgraph.input(shape, dtype, name), shape)

    def outputs(self, **tensors: Tensor) -> None:
        for name, tensor in tensors.items():
            self.subgraph.output(tensor.handle, name)

    def _numbers(self, inputs: Sequence[_Input]) -> list[int]:
        return [x.handle if isinstance(x, Tensor) else self.subgraph.constant(x) for x in inputs]

    def _run(
        self,
        name: str,
        inputs: Sequence[_Input],
        shape: Shape,
        options: str = "",
        dtype: DTypeLike = np.float32,
        **fields: Any,
    ) -> Tensor:
        result = self.subgraph.tensor(shape, dtype)
        self.subgraph.run(name, self._numbers(inputs), [result], options, **fields)
        return Tensor(self, result, shape)

    def apply(self, operation: Elementwise, *operands: Operand) -> Tensor:
        name, options = _OPERATORS[operation]
        inputs = [x if isinstance(x, Tensor) else np.array(x, np.float32, ndmin=1) for x in operands]
        shape = np.broadcast_shapes(*(x.shape for x in inputs))
        return self._run(name, inputs, shape, options, np.bool_ if operation == "less" else np.float32)

    def reduce(self, operation: Reduction, x: Tensor, axis: int) -> Tensor:
        name, options = _OPERATORS[operation]
        return self._run(name, [x, _ints([axis])], _resized(x.shape, axis, 1), options, keepDims=True)

    def largest(self, x: Tensor, count: int) -> Tensor:
        shape = (*x.shape[:-1], count)
        values, places = self.subgraph.tensor(shape), self.subgraph.tensor(shape, np.int32)
        self.subgraph.run("TOPK_V2", self._numbers([x, np.array(count, np.int32)]), [values, places])
        return Tensor(self, values, shape)

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return self._run("RESHAPE", [x, _ints([1, *shape])], (1, *shape))

    def transpose(self, x: Tensor) -> Tensor:
        return self._run("TRANSPOSE", [x, _ints([0, 2, 1])], (1, x.shape[2], x.shape[1]))

    def cut(self, x: Tensor, axis: int, first: int, stop: int) -> Tensor:
        begin, shape = _resized((0,) * len(x.shape), axis, first), _resized(x.shape, axis, stop - first)
        return x if shape == x.shape else self._run("SLICE", [x, _ints(begin), _ints(shape)], shape)

    def take(self, x: Tensor, rows: Sequence[int]) -> Tensor:
        return self._run("GATHER", [x, _ints(rows)], _resized(x.shape, 1, len(rows)), "GatherOptions", axis=1)

    def join(self, parts: Sequence[Tensor], axis: int = 1) -> Tensor:
        shape = _resized(parts[0].shape, axis, sum(part.shape[axis] for part in parts))
        return self._run("CONCATENATION", parts, shape, "ConcatenationOptions", axis=axis)

    def softmax(self, x: Tensor) -> Tensor:
        return self._run("SOFTMAX", [x], x.shape, "SoftmaxOptions", beta=1.0)

    def _weighted(
        self, name: str, x: Tensor, weight: Floats, bias: Floats, shape: Shape, options: str, **fields: Any
    ) -> Tensor:
        if not self.int8:
            return self._run(name, [x, np.moveaxis(weight, -1, 0), bias], shape, options, **fields)
        # Runtimes differ in what they make of a scale per channel, so the weights are widened as they are and
        # the result is scaled. Scales are positive, so they pass through a ReLU.
        integers, scale = to_int8(weight)
        integers = np.moveaxis(integers, -1, 0)
        widened = self._run("DEQUANTIZE", [integers], integers.shape)
        return self._run(name, [x, widened, bias / scale], shape, options, **fields) * scale

    def dense(self, x: Tensor, weight: Floats, bias: Floats, *, relu: bool) -> Tensor:
        fields = {"fusedActivationFunction": _RELU if relu else _LINEAR}
        shape = (1, len(bias))
        return self._weighted("FULLY_CONNECTED", x, weight, bias, shape, "FullyConnectedOptions", **fields)

    def conv(self, x: Tensor, weight: Floats, bias: Floats, *, stride: int) -> Tensor:
        steps, outputs = (x.shape[1] - len(weight)) // stride + 1, len(bias)
        fields = {"padding": schema.Padding.VALID, "strideH": 1, "strideW": stride}
        fields["fusedActivationFunction"] = _RELU
        image, shape = self.reshape(x, 1, *x.shape[1:]), (1, 1, steps, outputs)  # one pixel high
        y = self._weighted("CONV_2D", image, weight[None], bias, shape, "Conv2DOptions", **fields)
        return self.reshape(y, steps, outputs)

    def lstm(self, x: Tensor, weight: Floats, bias: Floats, *, sequences: bool) -> Tensor:
        # A loop, because the built-in LSTM operator keeps its state from one window to the next.
        time, units = x.shape[1], len(bias) // 4
        zeros = np.zeros((1, units), np.float32)
        state: dict[str, _Input] = {"step": _ints([0]), "x": x, "cell": zeros, "hidden": zeros}
        if sequences:
            state["history"] = np.zeros((1, time, units), np.float32)
        kinds = {name: (v.shape, np.int32 if name == "step" else np.float32) for name, v in state.items()}
        test, body = (LiteGraph(self.subgraph.file, int8=self.int8) for _ in range(2))
        seen, given = ({name: g.input(name, *kind) for name, kind in kinds.items()} for g in (test, body))
        test.outputs(more=test._run("LESS", [seen["step"], _ints([time])], (1,), dtype=np.bool_))
        body.outputs(**body._lstm_step(given, weight, bias))
        last = [self.subgraph.tensor(*kind) for kind in kinds.values()]
        loop = {"condSubgraphIndex": test.subgraph.number, "bodySubgraphIndex": body.subgraph.number}
        self.subgraph.run("WHILE", self._numbers([*state.values()]), last, "WhileOptions", **loop)
        return Tensor(self, last[-1], (1, time, units) if sequences else (1, units))

    def _lstm_step(self, state: dict[str, Tensor], weight: Floats, bias: Floats) -> dict[str, Tensor]:
        (_, time, width), units = state["x"].shape, len(bias) // 4
        now = self._run("GATHER", [state["x"], state["step"]], (1, 1, width), "GatherOptions", axis=1)
        gates = self.dense(self.join([self.reshape(now, width), state["hidden"]]), weight, bias, relu=False)
        i, f, g, o = (
            self._run(squash, [self.cut(gates, 1, at * units, (at + 1) * units)], (1, units))
            for at, squash in enumerate(("LOGISTIC", "LOGISTIC", "TANH", "LOGISTIC"))
        )
        cell = f * state["cell"] + i * g
        hidden = o * self._run("TANH", [cell], cell.shape)
        step = self._run("ADD", [state["step"], _ints([1])], (1,), "AddOptions", np.int32)
        after = state | {"step": step, "cell": cell, "hidden": hidden}
        if "history" in state:
            longer = self.join([state["history"], self.reshape(hidden, 1, units)])
            after["history"] = self.cut(longer, 1, 1, time + 1)
        return after
