"""Which channels are the three axes of one physical vector."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_FAR = 60  # degrees
_X_AXIS = re.compile(r"(?:(?P<device>.*)\.)?(?P<sensor>acc|linacc|gravity|gyro|mag)_x")


@dataclass(frozen=True)
class Vector:
    """One sensor of one device, and the positions of its x, y and z among the channels."""

    device: str
    sensor: str
    axes: tuple[int, int, int]


def find_vectors(channels: Sequence[str]) -> tuple[Vector, ...]:
    """The motion sensors that have all three axes among `channels`."""
    found = []
    for x, name in enumerate(channels):
        match, y, z = _X_AXIS.fullmatch(name), name[:-1] + "y", name[:-1] + "z"
        if match and y in channels and z in channels:
            axes = (x, channels.index(y), channels.index(z))
            found.append(Vector(match["device"] or "", match["sensor"], axes))
    return tuple(found)


def rotations(vectors: Sequence[Vector], channels: int, degrees: float) -> NDArray[np.float32]:
    """A fixed bank of (channels, channels) matrices, each a way in which the devices might have been worn.

    All the sensors of one device turn together, by a rotation whose three components have an SD of `degrees`.
    The bank's second half turns them much further: a device worn in another way altogether.
    """
    count = 2 * int(np.clip(2**21 // channels**2, 16, 1024))
    rng = np.random.default_rng(0)
    bank = np.tile(np.eye(channels, dtype=np.float32), (count, 1, 1))
    for device in sorted({vector.device for vector in vectors}):
        # Many turns are slight, so that postures which lie close together stay apart.
        sizes = np.radians(degrees) * np.sqrt(3) * (1 - rng.random((count, 1, 1)))
        sizes[count // 2 :] = np.radians(_FAR)
        turn = sizes * rng.normal(size=(count, 1, 3))
        angle = np.linalg.norm(turn, axis=2, keepdims=True)
        cross = np.cross(np.eye(3), turn / angle)
        matrices = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
        for vector in vectors:
            if vector.device == device:
                rows, columns = np.ix_(vector.axes, vector.axes)
                bank[:, rows, columns] = matrices
    return bank
