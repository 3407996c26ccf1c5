"""A network's first step, which has nothing to learn. It runs in NumPy, which sorts far faster than XLA."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harlab.errors import DataError
from harlab.models.recipe import FeatureSet
from harlab.models.vectors import Vector, find_vectors

Floats = NDArray[np.float32]

STATISTICS = ("mean", "median", "max", "min", "sd", "range", "rms")
# Added to a product of SDs, so that a still sensor has no correlation and not one of rounding noise.
CORRELATION_FLOOR = 1e-4
_CACHE_SIZED = 2**17


@final
@dataclass(frozen=True)
class Magnitudes:
    """Appends each vector's length, which does not depend on how the device is worn.

    (..., channels) -> (..., channels + vectors)
    """

    vectors: tuple[Vector, ...]

    def __call__(self, samples: Floats) -> Floats:
        if not self.vectors:
            return samples
        *leading, channels = samples.shape
        wider = np.empty_like(samples, shape=(*leading, channels + len(self.vectors)))
        wider[..., :channels] = samples
        for at, vector in enumerate(self.vectors, channels):
            wider[..., at] = np.sqrt(sum(np.square(samples[..., axis]) for axis in vector.axes))
        return wider


@final
@dataclass(frozen=True)
class Features:
    """Summarises each window: (windows, time, channels) -> (windows, features), in the order of `names`."""

    channels: tuple[str, ...]
    rate: float
    extended: bool = False

    @cached_property
    def vectors(self) -> tuple[Vector, ...]:
        return find_vectors(self.channels)

    @cached_property
    def tilted(self) -> tuple[Vector, ...]:
        """For each device that has one, the vector that shows which way is down."""
        ranked = [v for sensor in ("gravity", "acc") for v in self.vectors if v.sensor == sensor]
        return tuple({vector.device: vector for vector in ranked}.values())

    @cached_property
    def turning(self) -> tuple[int, ...]:
        """The positions of the gyroscope channels."""
        return tuple(
            at for at, name in enumerate(self.channels) if name.rpartition(".")[2].startswith("gyro_")
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        def stem(vector: Vector) -> str:
            return self.channels[vector.axes[0]][:-2]

        series = [*self.channels, *(f"{stem(v)}_norm" for v in self.vectors if self.extended)]
        names = [f"{name}_{statistic}" for statistic in STATISTICS for name in series]
        names += [f"{stem(v)}_{angle}" for angle in ("pitch", "roll") for v in self.tilted]
        names += [f"{self.channels[at]}_integral" for at in self.turning]
        if self.extended:
            names += [f"{name}_{statistic}" for statistic in ("roughness", "trend") for name in series]
            names += [f"{stem(v)}_{pair}_correlation" for v in self.vectors for pair in ("xy", "yz", "zx")]
        return tuple(names)

    def __call__(self, windows: Floats) -> Floats:
        return in_batches(lambda rows: self._of(windows[rows]), len(windows), windows[:1].size)

    def _of(self, windows: Floats) -> Floats:
        if self.extended:
            windows = Magnitudes(self.vectors)(windows)
        x = np.ascontiguousarray(windows.transpose(0, 2, 1))
        time = x.shape[2]

        def average(values: Floats, *times: Floats) -> Floats:
            total: Floats = np.einsum(",".join(["wct"] * (1 + len(times))) + "->wc", values, *times)
            return total / np.float32(max(1, values.shape[2]))

        ordered = np.sort(x, axis=2)
        low, high = ordered[..., 0], ordered[..., -1]
        mean = low + average(x - low[..., None])  # exact for a constant, in whatever order it is added
        median = (ordered[..., (time - 1) // 2] + ordered[..., time // 2]) / 2
        centred = x - mean[..., None]
        sd = np.sqrt(average(centred, centred))
        parts = [mean, median, high, low, sd, high - low, np.hypot(mean, sd)]
        # Adding zero turns -0.0 into 0.0, which atan2 would put on the other side of the circle.
        ax, ay, az = (x[:, [v.axes[axis] for v in self.tilted]] + np.float32(0) for axis in range(3))
        parts += [average(np.arctan2(-ax, np.sqrt(ay * ay + az * az))), average(np.arctan2(ay, az))]
        parts.append(mean[:, list(self.turning)] * (time / self.rate))
        if self.extended:
            ramp = np.linspace(-1, 1, time, dtype=np.float32)[None, None]
            parts += [average(np.abs(np.diff(x, axis=2))), average(centred, ramp)]
            a = [v.axes[axis] for v in self.vectors for axis in (0, 1, 2)]
            b = [v.axes[axis] for v in self.vectors for axis in (1, 2, 0)]
            parts.append(average(centred[:, a], centred[:, b]) / (sd[:, a] * sd[:, b] + CORRELATION_FLOOR))
        return np.concatenate(parts, axis=1, dtype=np.float32)


def in_batches(compute: Callable[[slice], Floats], windows: int, window_size: int) -> Floats:
    """Join the results for slices of the windows, each small enough to stay in the processor's cache."""
    size = max(1, _CACHE_SIZED // max(1, window_size))
    return np.concatenate([compute(slice(at, at + size)) for at in range(0, max(1, windows), size)])


def features(
    windows: ArrayLike, *, channels: Sequence[str], rate: float, kind: FeatureSet = "basic"
) -> Floats:
    """The features of windows shaped (windows, channels, time): 47 for an accelerometer and a gyroscope.

    `Features(channels, rate).names` names the columns.
    """
    array = np.asarray(windows, dtype=np.float32)
    if array.ndim != 3 or array.shape[1] != len(channels) or not array.shape[2]:
        raise DataError(
            f"Expected windows shaped (windows, {len(channels)} channels, time), not {array.shape}."
        )
    return Features(tuple(channels), rate, kind == "extended")(array.transpose(0, 2, 1))
