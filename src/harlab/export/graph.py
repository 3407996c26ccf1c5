"""The few operations that a network is written in. Each export format implements them."""

import abc
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, final

from harlab.models.features import Floats

# Named as in NumPy.
Elementwise = Literal["add", "subtract", "multiply", "divide", "maximum", "less", "where", "abs", "sqrt"]
Reduction = Literal["mean", "max", "min"]
Shape = tuple[int, ...]
Operand: TypeAlias = "Tensor | Floats | float"


@final
@dataclass(frozen=True, eq=False)
class Tensor:
    """A value that the exported model will compute. The first axis of `shape` is the batch, given as 1."""

    graph: "Graph"
    handle: Any  # the format's own name for it
    shape: Shape

    def __add__(self, other: Operand) -> "Tensor":
        return self.graph.apply("add", self, other)

    def __sub__(self, other: Operand) -> "Tensor":
        return self.graph.apply("subtract", self, other)

    def __rsub__(self, other: float) -> "Tensor":
        return self.graph.apply("subtract", other, self)

    def __mul__(self, other: Operand) -> "Tensor":
        return self.graph.apply("multiply", self, other)

    def __truediv__(self, other: Operand) -> "Tensor":
        return self.graph.apply("divide", self, other)


class Graph(abc.ABC):
    """A model under construction. Weights are laid out as in `harlab.models.layers`."""

    @abc.abstractmethod
    def apply(self, operation: Elementwise, *operands: Operand) -> Tensor:
        """Element by element, with broadcasting."""

    @abc.abstractmethod
    def reduce(self, operation: Reduction, x: Tensor, axis: int) -> Tensor:
        """The axis stays, with size 1."""

    @abc.abstractmethod
    def largest(self, x: Tensor, count: int) -> Tensor:
        """The largest values along the last axis, in falling order."""

    @abc.abstractmethod
    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        """`shape` leaves out the batch."""

    @abc.abstractmethod
    def transpose(self, x: Tensor) -> Tensor:
        """(batch, a, b) -> (batch, b, a)"""

    @abc.abstractmethod
    def cut(self, x: Tensor, axis: int, first: int, stop: int) -> Tensor:
        """A slice along one axis."""

    @abc.abstractmethod
    def take(self, x: Tensor, rows: Sequence[int]) -> Tensor:
        """x[:, rows]"""

    @abc.abstractmethod
    def join(self, parts: Sequence[Tensor], axis: int = 1) -> Tensor: ...

    @abc.abstractmethod
    def dense(self, x: Tensor, weight: Floats, bias: Floats, *, relu: bool) -> Tensor: ...

    @abc.abstractmethod
    def conv(self, x: Tensor, weight: Floats, bias: Floats, *, stride: int) -> Tensor: ...

    @abc.abstractmethod
    def lstm(self, x: Tensor, weight: Floats, bias: Floats, *, sequences: bool) -> Tensor: ...

    @abc.abstractmethod
    def softmax(self, x: Tensor) -> Tensor: ...
