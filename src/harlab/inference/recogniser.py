"""A trained model at work: `harlab.load`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from harlab.data import ReadOptions, Source, Take
from harlab.errors import DataError, ModelFileError
from harlab.inference.bouts import Stretches
from harlab.inference.cutting import Classify, Cutter
from harlab.inference.live import Stream
from harlab.inference.reading import read_for
from harlab.inference.timeline import Timeline
from harlab.models.features import Floats
from harlab.models.model import Model
from harlab.models.signature import Signature

_GROUP = 256  # windows; a whole batch of a network


@dataclass(frozen=True, eq=False, repr=False)
class Recogniser:
    """Labels recordings, arrays of windows or live samples. `signature` says what the model expects."""

    signature: Signature
    classify: Classify

    def predict(
        self, recording: Source, *, options: ReadOptions | None = None, name: str | None = None
    ) -> Timeline:
        """Label a file, folder, zip, frame or (samples, channels) array, or a mapping from device to one.

        Its rate and units are converted to the model's. `options` describe a recording that does not describe
        itself; by default they are those of the study that the model came from.
        """
        model = self.signature
        name = name or _name_of(recording)
        # A bytearray grows in place, so a long recording's answers are never held twice.
        answers, cutters, starts = bytearray(), list[Cutter](), list[float]()
        nothing = np.empty((0, len(model.channels)), np.float32)
        blocks, notes = read_for(model, recording, options)
        for block in blocks:
            if not block.continues:
                answers += cutters[-1].push(nothing, last=True).tobytes() if cutters else b""
                cutters.append(Cutter(model, self.classify, group=_GROUP))
                starts.append(block.start_s)
            answers += cutters[-1].push(block.signal).tobytes()
        answers += cutters[-1].push(nothing, last=True).tobytes() if cutters else b""
        if not answers:
            raise DataError(
                f"{name} has no stretch as long as the model's window of {model.length / model.rate:g} s."
            )
        samples, windows = np.array([(cutter.samples, cutter.windows) for cutter in cutters]).T
        if short := samples[windows == 0].sum():
            notes.append(f"{name}: {short / model.rate:.3g} s lie in stretches too short for a window.")
        zeros, start_s = np.zeros(len(starts), np.int32), np.array(starts)
        return Timeline(
            recording=name,
            signature=model,
            probabilities=np.frombuffer(answers, np.float32).reshape(-1, len(model.classes)),
            segment=np.repeat(np.arange(len(starts), dtype=np.int32), windows),
            segments=Stretches(zeros, start_s, start_s + samples / model.rate, zeros),
            notes=tuple(notes),
        )

    def predict_proba(self, windows: ArrayLike) -> Floats:
        """(windows, channels, span) in SI units at the model's rate -> (windows, classes), unsmoothed."""
        array, expected = np.asarray(windows, np.float32), (len(self.signature.channels), self.signature.span)
        if array.shape[1:] != expected or not np.isfinite(array).all():
            raise DataError(
                f"Expected finite windows, each shaped {expected}; the array is shaped {array.shape}."
            )
        return self.classify(array)

    def stream(self) -> Stream:
        """A new stream for live use."""
        return Stream(self.signature, self.classify)

    def __repr__(self) -> str:
        return f"Recogniser({self.signature.summary()})"


def load(model: str | os.PathLike[str] | Model) -> Recogniser:
    """Open a `.harlab` file or one of harlab's `.tflite` exports, or take a model that was just trained."""
    if not isinstance(model, Model) and Path(model).suffix.lower() == ".tflite":
        from harlab.export import LiteModel

        lite = LiteModel.read(model)
        if lite.signature is None:
            raise ModelFileError(
                f"{model} was not exported by harlab, so its channels, units and rate are unknown. "
                "harlab.LiteModel.read runs it on arrays."
            )
        return Recogniser(lite.signature, lite)
    trained = model if isinstance(model, Model) else Model.read(model)
    return Recogniser(trained.signature, trained.network)


def _name_of(recording: Source) -> str:
    if isinstance(recording, Take):
        return f"{recording.subject}/{recording.name}"
    if isinstance(recording, Mapping):
        return "+".join(dict.fromkeys(map(_name_of, recording.values())))
    return os.fspath(recording) if isinstance(recording, str | os.PathLike) else "recording"
