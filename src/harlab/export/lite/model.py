"""Runs `.tflite` classifiers: harlab's own exports, and any other that ML Kit takes."""

import math
import os
import struct
import threading
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harlab.errors import DataError, ModelFileError, needs_extra
from harlab.export.lite.archive import LABELS, read_archive
from harlab.models.features import Floats
from harlab.models.signature import Signature

# What the readers of zip archives and flatbuffers, and the interpreter, raise on bytes that make no sense.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True, eq=False)
class LiteModel:
    """A classifier with one float32 input, one output of scores and a packed `labels.txt`.

    `name`, `version` and `author` are empty where the metadata lacks them.
    """

    name: str
    version: str
    author: str
    labels: tuple[str, ...]
    input_shape: tuple[int, ...]  # of one window
    signature: Signature | None = field(repr=False)  # None unless harlab wrote the file
    _interpreter: Any = field(repr=False)
    _turn: threading.Lock = field(default_factory=threading.Lock, repr=False)

    @classmethod
    def read(cls, path: str | os.PathLike[str], *, xnnpack: bool = True) -> "LiteModel":
        """Open a file. Without `xnnpack`, it runs on LiteRT's plain kernels."""
        with needs_extra("lite", "Running a .tflite file"):
            from ai_edge_litert.interpreter import Interpreter, OpResolverType

            from harlab.export.lite.metadata import read_identity
        if not Path(path).is_file():
            raise ModelFileError(f"{path}: there is no such model file. `harlab export` writes one.")
        content = Path(path).read_bytes()
        kernels = OpResolverType.AUTO if xnnpack else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        try:
            labels, signature = read_archive(content)
            interpreter = Interpreter(model_content=content, experimental_op_resolver_type=kernels)
            interpreter.allocate_tensors()
            shape, identity = _input_shape(interpreter, len(labels)), read_identity(content)
        except _DAMAGE as error:
            raise ModelFileError(
                f"{path} is damaged or is not a TensorFlow Lite classifier ({error}). "
                "Copy it again, or export it again."
            ) from error
        return cls(identity.name, identity.version, identity.author, labels, shape, signature, interpreter)

    def __call__(self, windows: ArrayLike) -> Floats:
        """(windows, *input_shape), or a flat row per window as ML Kit takes it -> (windows, labels)"""
        array = np.asarray(windows, dtype=np.float32)
        if array.shape[1:] not in (self.input_shape, (math.prod(self.input_shape),)):
            expected = ", ".join(map(str, self.input_shape))
            raise DataError(f"This model takes an array shaped (windows, {expected}), not {array.shape}.")
        if not np.isfinite(array).all():
            raise DataError("The windows hold missing or infinite values. Leave those windows out.")
        answers, interpreter = np.empty((len(array), len(self.labels)), np.float32), self._interpreter
        with self._turn:
            (given,), (scores,) = interpreter.get_input_details(), interpreter.get_output_details()
            for at, window in enumerate(array.reshape(len(array), *given["shape"])):
                if not self.signature:
                    interpreter.reset_all_variables()  # as ML Kit, which starts afresh for each window
                interpreter.set_tensor(given["index"], window)
                interpreter.invoke()
                answers[at] = interpreter.get_tensor(scores["index"]).ravel()
        return answers


def _input_shape(interpreter: Any, labels: int) -> tuple[int, ...]:
    inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()
    if [[tensor["dtype"] for tensor in side] for side in (inputs, outputs)] != [[np.float32]] * 2:
        raise ValueError("it must have one input and one output, both float32")
    if (scores := math.prod(outputs[0]["shape"])) != labels:
        raise ValueError(f"it gives {scores} scores, and its {LABELS} has {labels} labels")
    shape = tuple(inputs[0]["shape"].tolist())
    return shape[1:] if len(shape) > 1 and shape[0] == 1 else shape
