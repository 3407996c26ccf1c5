"""What a trained model expects and gives. It travels in model files and in exports."""

from typing import Self

from pydantic import Field, model_validator

from harlab.data import ReadOptions, Strict
from harlab.models.context import LONGEST_SPAN


class Smoothing(Strict):
    """A chain over the classes, for decoding a sequence of windows.

    A window's evidence for class k is `probability[k] / prior[k]`. Live, with `belief` starting as the first
    window's probabilities: `belief = normalise((belief @ transitions) * evidence)`.
    """

    transitions: tuple[tuple[float, ...], ...]  # [a][b]: the chance that b follows a in the next window
    prior: tuple[float, ...]
    # Further evidence for the first and the last window of a whole recording, from how the training
    # recordings begin and end. Live use, which may start at any time, does without.
    opening: tuple[float, ...] | None = None
    closing: tuple[float, ...] | None = None
    temperature: float = 1.0  # calibrates: beliefs are reported as normalise(belief ** (1 / temperature))


class Signature(Strict):
    """The model takes `span` samples of `channels` at `rate`, and labels the `length` in their middle."""

    classes: tuple[str, ...] = Field(min_length=1)
    channels: tuple[str, ...] = Field(min_length=1)
    units: tuple[str, ...]
    rate: float = Field(gt=0)
    length: int = Field(ge=1)
    step: int = Field(ge=1)
    margin: int = Field(default=0, ge=0, le=LONGEST_SPAN)
    smoothing: Smoothing | None = None
    spans: dict[str, tuple[str, str]] = Field(default_factory=dict)  # to measure: first and last activity
    reading: ReadOptions = ReadOptions()  # how the study described files that do not describe themselves

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        chain = self.smoothing
        rows = (
            (chain.prior, chain.opening, chain.closing, chain.transitions, *chain.transitions)
            if chain
            else ()
        )
        if len(self.units) != len(self.channels) or any(
            row and len(row) != len(self.classes) for row in rows
        ):
            raise ValueError("units must match the channels, and smoothing the classes")
        return self

    @property
    def span(self) -> int:
        """Samples in the model's input: the window and its context."""
        return self.length + 2 * self.margin

    @property
    def delay_s(self) -> float:
        """How long after a window's end its answer can come in live use, because of the context."""
        return self.margin / self.rate

    def summary(self) -> str:
        """What goes in and what comes out, in a sentence."""
        delay = f" Its context delays live answers by {self.delay_s:g} s." if self.margin else ""
        return (
            f"{self.span} samples of {', '.join(self.channels)} at {self.rate:g} Hz give one of "
            f"{', '.join(self.classes)}.{delay}"
        )
