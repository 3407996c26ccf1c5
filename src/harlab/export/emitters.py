"""A network as graph operations: one emitter for each kind of layer, shared by all formats."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from harlab.export.fronts import emit_front
from harlab.export.graph import Graph, Tensor
from harlab.models.layers import LSTM, Conv, Dense, Flatten, Frames, Layer, Pool
from harlab.models.network import Network


def _frames(graph: Graph, layer: Frames, x: Tensor) -> Tensor:
    steps = x.shape[1] // layer.size
    return graph.reshape(graph.cut(x, 1, 0, steps * layer.size), steps, layer.size * x.shape[2])


def _pool(graph: Graph, layer: Pool, x: Tensor) -> Tensor:
    means = [graph.reduce("mean", graph.cut(x, 1, *ends), 1) for ends in layer.stretches(x.shape[1])]
    return graph.join([*means, graph.reduce("max", x, 1)])


EMITTERS: dict[type[Layer], Callable[[Graph, Any, Tensor], Tensor]] = {
    Dense: lambda graph, layer, x: graph.dense(x, layer.weight, layer.bias, relu=layer.relu),
    Conv: lambda graph, layer, x: graph.conv(x, layer.weight, layer.bias, stride=layer.stride),
    LSTM: lambda graph, layer, x: graph.lstm(x, layer.weight, layer.bias, sequences=layer.sequences),
    Flatten: lambda graph, layer, x: graph.reshape(x, math.prod(x.shape)),
    Frames: _frames,
    Pool: _pool,
}


def emit(network: Network, samples: Tensor) -> Tensor:
    """Raw samples (batch, channels, time) -> probabilities (batch, classes)"""
    graph = samples.graph
    x = (emit_front(network.front, samples) - network.mean) * np.reciprocal(network.scale)
    for layer in network.layers:
        x = EMITTERS[type(layer)](graph, layer, x)
    return graph.softmax(x)
