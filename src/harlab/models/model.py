"""A trained model and its `.harlab` file: safetensors with JSON metadata, so that opening it runs no code."""

import hashlib
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from harlab.atomic import replacing
from harlab.data import Strict
from harlab.errors import ModelFileError
from harlab.models.features import Floats
from harlab.models.layers import Layer
from harlab.models.network import Network, front_for
from harlab.models.recipe import Recipe
from harlab.models.signature import Signature

FORMAT = 1


class Origin(Strict):
    """Where a model came from. It names no subject and holds no sample."""

    harlab: str  # version
    date: str
    study: str  # the study file's name
    model: str
    source: str
    subjects: int
    windows: int
    seed: int
    hardware: str
    precision: str = "float32"
    fingerprints: tuple[str, ...] = ()  # one-way digests of the training recordings


class _Header(Strict):
    signature: Signature
    recipe: Recipe
    origin: Origin
    layers: tuple[tuple[str, dict[str, bool | int]], ...]  # each layer's kind and static fields


@dataclass(frozen=True, eq=False)
class Model:
    """A network with all that is needed to use it."""

    network: Network
    signature: Signature
    recipe: Recipe
    origin: Origin

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        tensors, layers = {"mean": self.network.mean, "scale": self.network.scale}, []
        for at, layer in enumerate(self.network.layers):
            values = {field.name: getattr(layer, field.name) for field in fields(layer)}
            arrays = {name: values.pop(name) for name in list(values) if isinstance(values[name], np.ndarray)}
            tensors |= {f"{at}.{name}": np.ascontiguousarray(array) for name, array in arrays.items()}
            layers.append((type(layer).__name__, values))
        header = _Header(
            signature=self.signature, recipe=self.recipe, origin=self.origin, layers=tuple(layers)
        ).model_dump_json()
        metadata = {"harlab_format": str(FORMAT), "header": header, "sha256": _digest(header, tensors)}
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(save(tensors, metadata))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Model":
        """Open a model file."""
        if not Path(path).is_file():
            raise ModelFileError(f"{path}: there is no such model file. `harlab train` writes one.")
        try:
            with safe_open(path, framework="numpy") as file:
                metadata = file.metadata() or {}
                if int(metadata["harlab_format"]) > FORMAT:
                    raise ModelFileError(
                        f"{path} has format {metadata['harlab_format']}, and this harlab reads up to "
                        f"{FORMAT}. Upgrade harlab."
                    )
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if metadata["sha256"] != _digest(metadata["header"], tensors):
                raise ValueError("its checksum does not match")
            return cls._assembled(_Header.model_validate_json(metadata["header"]), tensors)
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ModelFileError(
                f"{path} is damaged or is not a harlab model ({error}). Copy it again, or train it again."
            ) from error

    @classmethod
    def _assembled(cls, header: _Header, tensors: dict[str, Floats]) -> "Model":
        kinds: dict[str, Any] = {kind.__name__: kind for kind in Layer.__subclasses__()}
        layers = []
        for at, (kind, static) in enumerate(header.layers):
            arrays = {key.partition(".")[2]: tensors[key] for key in tensors if key.startswith(f"{at}.")}
            layers.append(kinds[kind](**static, **arrays))
        front = front_for(header.recipe, header.signature.channels, header.signature.rate)
        network = Network(front, tensors["mean"], tensors["scale"], tuple(layers))
        return cls(network, header.signature, header.recipe, header.origin)


def _digest(header: str, tensors: dict[str, Floats]) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(tensors):
        digest.update(f"{name}{tensors[name].shape}{tensors[name].dtype}".encode() + tensors[name].tobytes())
    return digest.hexdigest()
