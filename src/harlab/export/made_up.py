"""Seeded windows that a body-worn sensor could have recorded, to check an export without anyone's data."""

import numpy as np

from harlab.models.features import Floats
from harlab.models.signature import Signature
from harlab.models.vectors import find_vectors

_GRAVITY = 9.80665
_FEWEST, _MOST, _VALUES = 64, 512, 2**22


def made_up_windows(signature: Signature, mean: Floats, scale: Floats) -> Floats:
    """(windows, channels, span) of rhythmic movement about the training data's `mean` and `scale`.

    A quarter are the hard cases of float32: nearly still, quite constant, or lying exactly along an axis.
    """
    rng, channels = np.random.default_rng(0), len(signature.channels)
    count = int(np.clip(_VALUES // (channels * signature.span), _FEWEST, _MOST))
    each, time = (count, channels, 1), np.arange(signature.span) / signature.rate
    mean, scale = mean[:channels, None], scale[:channels, None]  # both fronts begin with the channels' values
    level = mean + 0.7 * scale * rng.standard_normal(each, np.float32)
    movement = rng.normal(scale=0.1, size=(count, channels, len(time)))
    for harmonic in (1, 2, 3):
        phase = harmonic * rng.uniform(0.2, 2.5, (count, 1, 1)) * time + rng.random(each)
        movement += rng.normal(size=each) / harmonic * np.sin(2 * np.pi * phase)
    vigour = 10 ** rng.uniform(-1.5, 0.3, (count, 1, 1))
    vigour[0::8], vigour[1::8] = 1e-3, 0
    vectors = find_vectors(signature.channels)
    for vector in vectors:
        level[1::16, vector.axes] *= np.eye(3)[rng.integers(3, size=len(level[1::16]))][..., None]
        if vector.sensor == "acc":
            level[:, vector.axes] = _one_g(level[:, vector.axes])
    windows = (level + scale * vigour * movement).astype(np.float32)
    for vector in vectors:
        if vector.sensor == "gravity":
            windows[:, vector.axes] = _one_g(windows[:, vector.axes])
    return windows


def _one_g(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / lengths * np.float32(_GRAVITY)
