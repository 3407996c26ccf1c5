"""Graph operations as Keras's own layers and operations, which load in safe mode on any back end."""

from collections.abc import Sequence
from typing import Any, final

import numpy as np

from harlab.export.emitters import emit
from harlab.export.graph import Elementwise, Graph, Operand, Reduction, Tensor
from harlab.export.keras_backend import import_keras
from harlab.models.features import Floats
from harlab.models.model import Model

keras = import_keras()


def to_keras(model: Model) -> Any:
    """A functional `keras.Model` from raw samples (batch, channels, time) to probabilities."""
    shape = len(model.signature.channels), model.signature.span
    samples = keras.Input(shape, dtype="float32", name="samples")
    return keras.Model(samples, emit(model.network, KerasGraph().tensor(samples)).handle, name="harlab")


def _argument(operand: Operand) -> Any:
    if isinstance(operand, Tensor):
        return operand.handle
    return operand if isinstance(operand, np.ndarray) else float(operand)


@final
class KerasGraph(Graph):
    def tensor(self, symbol: Any) -> Tensor:
        return Tensor(self, symbol, (1, *symbol.shape[1:]))

    def _layer(self, kind: str, x: Tensor, *weights: Floats, **options: Any) -> Tensor:
        layer = getattr(keras.layers, kind)(dtype="float32", **options)  # whatever the user's global policy
        y = layer(x.handle)
        layer.set_weights(weights)
        return self.tensor(y)

    def apply(self, operation: Elementwise, *operands: Operand) -> Tensor:
        return self.tensor(getattr(keras.ops, operation)(*map(_argument, operands)))

    def reduce(self, operation: Reduction, x: Tensor, axis: int) -> Tensor:
        return self.tensor(getattr(keras.ops, operation)(x.handle, axis=axis, keepdims=True))

    def largest(self, x: Tensor, count: int) -> Tensor:
        return self.tensor(keras.ops.top_k(x.handle, count)[0])

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return self._layer("Reshape", x, target_shape=shape)

    def transpose(self, x: Tensor) -> Tensor:
        return self._layer("Permute", x, dims=(2, 1))

    def cut(self, x: Tensor, axis: int, first: int, stop: int) -> Tensor:
        return self.tensor(x.handle[*[slice(None)] * axis, first:stop])

    def take(self, x: Tensor, rows: Sequence[int]) -> Tensor:
        return self.tensor(keras.ops.take(x.handle, np.array(rows, np.int32), axis=1))

    def join(self, parts: Sequence[Tensor], axis: int = 1) -> Tensor:
        return self.tensor(keras.ops.concatenate([part.handle for part in parts], axis=axis))

    def dense(self, x: Tensor, weight: Floats, bias: Floats, *, relu: bool) -> Tensor:
        return self._layer("Dense", x, weight, bias, units=len(bias), activation="relu" if relu else None)

    def conv(self, x: Tensor, weight: Floats, bias: Floats, *, stride: int) -> Tensor:
        sizes = {"filters": len(bias), "kernel_size": len(weight), "strides": stride}
        return self._layer("Conv1D", x, weight, bias, activation="relu", data_format="channels_last", **sizes)

    def lstm(self, x: Tensor, weight: Floats, bias: Floats, *, sequences: bool) -> Tensor:
        units = len(bias) // 4
        return self._layer(
            "LSTM", x, weight[:-units], weight[-units:], bias, units=units, return_sequences=sequences
        )

    def softmax(self, x: Tensor) -> Tensor:
        return self._layer("Softmax", x, name="probabilities")
