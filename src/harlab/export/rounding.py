"""Weights as 8-bit integers."""

import numpy as np
from numpy.typing import NDArray

from harlab.models.features import Floats


def to_int8(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integers and a scale for each output (the last axis), whose product is near `weight`."""
    largest = np.abs(weight).reshape(-1, weight.shape[-1]).max(axis=0)
    scale = np.maximum(largest / 127, 1e-12, dtype=np.float32)
    return np.rint(weight / scale).astype(np.int8), scale
