"""Tensors, operators and subgraphs, packed as a TensorFlow Lite flatbuffer."""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import DTypeLike, NDArray

from harlab.export.graph import Shape
from harlab.export.lite.metadata import METADATA_NAME

# The oldest version of an operator that covers its use here is 1, except for these.
_VERSIONS = {"DEQUANTIZE": 2}


def _table(kind: str, /, **fields: Any) -> Any:
    table = getattr(schema, f"{kind}T")()
    for name, value in fields.items():
        getattr(table, name)  # a misspelt field would otherwise be left out in silence
        setattr(table, name, value)
    return table


class _Buffer(schema.BufferT):  # type: ignore[misc]
    def __init__(self, content: bytes) -> None:
        super().__init__()
        self.data = np.frombuffer(content, np.uint8)

    def Pack(self, builder: flatbuffers.Builder) -> Any:
        builder.Prep(16, len(self.data))  # the schema asks for this alignment, and its Python code omits it
        return super().Pack(builder)


class File:
    """What all subgraphs share."""

    def __init__(self) -> None:
        self.subgraphs: list[Any] = []
        self._buffers: dict[bytes, int] = {}
        self._operators: dict[str, int] = {}

    def buffer(self, content: bytes) -> int:
        return self._buffers.setdefault(content, 1 + len(self._buffers))  # buffer 0 stands for none

    def operator(self, name: str) -> int:
        return self._operators.setdefault(name, len(self._operators))

    def pack(self, metadata: bytes) -> bytes:
        entry = _table("Metadata", name=METADATA_NAME, buffer=self.buffer(metadata))
        model = _table("Model", version=3, description="harlab", subgraphs=self.subgraphs, metadata=[entry])
        model.buffers = [_table("Buffer"), *map(_Buffer, self._buffers)]
        model.operatorCodes = [_operator_code(name) for name in self._operators]
        builder = flatbuffers.Builder(sum(map(len, self._buffers)) + 2**16)
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def _operator_code(name: str) -> Any:
    code, version = getattr(schema.BuiltinOperator, name), _VERSIONS.get(name, 1)
    return _table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127), version=version)


class Subgraph:
    """A list of operators. Tensors are known by their number in it."""

    def __init__(self, file: File) -> None:
        self.file, self.number = file, len(file.subgraphs)
        self._table = _table("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])
        file.subgraphs.append(self._table)

    def tensor(self, shape: Shape, dtype: DTypeLike = np.float32, **fields: Any) -> int:
        kind = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        self._table.tensors.append(_table("Tensor", shape=list(shape), type=kind, **fields))
        return len(self._table.tensors) - 1

    def constant(self, value: NDArray[Any]) -> int:
        whole = _table("QuantizationParameters", scale=[1], zeroPoint=[0]) if value.dtype == np.int8 else None
        buffer = self.file.buffer(value.tobytes())
        return self.tensor(value.shape, value.dtype, buffer=buffer, quantization=whole)

    def input(self, shape: Shape, dtype: DTypeLike, name: str) -> int:
        self._table.inputs.append(number := self.tensor(shape, dtype, name=name))
        return number

    def output(self, tensor: int, name: str) -> None:
        self._table.tensors[tensor].name = name
        self._table.outputs.append(tensor)

    def run(
        self, name: str, inputs: Sequence[int], outputs: Sequence[int], options: str = "", **fields: Any
    ) -> None:
        """Append a built-in operator. `options` names its table in the schema, and `fields` fill that."""
        operator = _table("Operator", opcodeIndex=self.file.operator(name), inputs=inputs, outputs=outputs)
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = _table(options, **fields)
        self._table.operators.append(operator)
