"""The fixed first step of a network as graph operations. It mirrors `harlab.models.features`."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from harlab.export.graph import Tensor
from harlab.models.features import CORRELATION_FLOOR, Features, Magnitudes
from harlab.models.vectors import Vector

# arctan(t) / t as a polynomial in t², which for |t| <= 1 is as exact as float32.
_ARCTAN = Chebyshev.interpolate(lambda u: np.arctan(u**0.5) / u**0.5, 8, (0, 1)).convert(kind=Polynomial).coef


def emit_front(front: Features | Magnitudes | None, x: Tensor) -> Tensor:
    """(batch, channels, time) -> (batch, features), or for magnitudes (batch, time, channels + vectors)"""
    if isinstance(front, Magnitudes):
        return x.graph.transpose(_with_magnitudes(x, front.vectors))
    if isinstance(front, Features):
        x = x.graph.join(_features(front, x))
    return x.graph.reshape(x, math.prod(x.shape))


def _features(front: Features, x: Tensor) -> list[Tensor]:
    """Blocks shaped (batch, features, 1), in the order of `front.names`."""
    graph, time = x.graph, x.shape[2]
    if front.extended:
        x = _with_magnitudes(x, front.vectors)
    high, low = graph.reduce("max", x, 2), graph.reduce("min", x, 2)
    mean = low + _average(x - low)  # exact for a constant, in whatever order a runtime adds
    half = time // 2 + 1
    median = _average(graph.cut(graph.largest(x, half), 2, (time - 1) // 2, half))
    # Centring first matters: on a still sensor, the mean of squares less the squared mean is all rounding.
    centred = x - mean
    variance = _average(centred * centred)
    sd, rms = graph.apply("sqrt", variance), graph.apply("sqrt", mean * mean + variance)
    parts = [mean, median, high, low, sd, high - low, rms]
    if front.tilted:
        ax, ay, az = _axes(x, front.tilted)
        level = graph.apply("sqrt", ay * ay + az * az)
        parts.append(_average(arctan2(graph.join([ax * -1, ay]), graph.join([level, az]))))
    if front.turning:
        parts.append(graph.take(mean, front.turning) * (time / front.rate))
    if front.extended:
        changes = graph.cut(x, 2, 1, time) - graph.cut(x, 2, 0, time - 1) if time > 1 else centred
        ramp = np.linspace(-1, 1, time, dtype=np.float32)
        parts += [_average(graph.apply("abs", changes)), _average(centred * ramp)]
    if front.extended and front.vectors:
        a, b = ([v.axes[axis] for v in front.vectors for axis in order] for order in ((0, 1, 2), (1, 2, 0)))
        covariance = _average(graph.take(centred, a) * graph.take(centred, b))
        parts.append(covariance / (graph.take(sd, a) * graph.take(sd, b) + CORRELATION_FLOOR))
    return parts


def arctan2(y: Tensor, x: Tensor) -> Tensor:
    """From arithmetic alone, since runtime 2.9 has no such operator. -0.0 counts as 0.0."""
    graph = x.graph
    up, across = graph.apply("abs", y), graph.apply("maximum", graph.apply("abs", x), 1e-30)
    tangent = (up - across) / (up + across)  # of the angle from the diagonal, so within ±1
    square = tangent * tangent
    series = square * _ARCTAN[-1]
    for coefficient in _ARCTAN[-2:0:-1]:
        series = (series + coefficient) * square
    angle = (series + _ARCTAN[0]) * tangent + math.pi / 4
    angle = graph.apply("where", graph.apply("less", x, 0), math.pi - angle, angle)
    return graph.apply("where", graph.apply("less", y, 0), angle * -1, angle)


def _with_magnitudes(samples: Tensor, vectors: Sequence[Vector]) -> Tensor:
    if not vectors:
        return samples
    x, y, z = _axes(samples, vectors)
    return samples.graph.join([samples, samples.graph.apply("sqrt", x * x + y * y + z * z)])


def _axes(samples: Tensor, vectors: Sequence[Vector]) -> list[Tensor]:
    return [samples.graph.take(samples, [vector.axes[axis] for vector in vectors]) for axis in range(3)]


def _average(x: Tensor) -> Tensor:
    return x.graph.reduce("mean", x, 2)
