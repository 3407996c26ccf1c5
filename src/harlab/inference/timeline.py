"""A model's answers for one recording."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harlab.inference.bouts import Decisions, Stretches, find_bouts
from harlab.inference.measures import measure
from harlab.inference.smoothing import smooth
from harlab.models.features import Floats
from harlab.models.signature import Signature


@dataclass(frozen=True, eq=False, repr=False)
class Timeline:
    """Times count from the recording's first sample. Gaps hold no window and no bout."""

    recording: str
    signature: Signature
    probabilities: Floats  # (windows, classes), before any smoothing
    segment: NDArray[np.int32]  # each window's index into `segments`
    segments: Stretches
    notes: tuple[str, ...]  # what was guessed or left out in reading

    def __len__(self) -> int:
        return len(self.probabilities)

    def to_frame(self, rows: slice = slice(None)) -> pd.DataFrame:
        """A row for each window, or for a slice of them."""
        model, segment = self.signature, self.segment[rows]
        within = np.arange(*rows.indices(len(self))) - np.searchsorted(self.segment, segment)
        start_s = self.segments.start_s[segment] + within * model.step / model.rate
        frame = self._frame(start_s, start_s + model.length / model.rate, self._decisions.label[rows])
        return frame.assign(confidence=self._decisions.confidence[rows])

    def bouts(self) -> pd.DataFrame:
        """A row for each stretch of one activity."""
        frame = self._frame(self._bouts.start_s, self._bouts.end_s, self._bouts.label)
        return frame.assign(duration_s=(frame["end_s"] - frame["start_s"]).round(6))

    def measures(self) -> pd.DataFrame:
        """Time in each activity, its bouts and their mean length, and the spans that the study defined."""
        model = self.signature
        frame = measure(self._bouts, recordings=1, classes=model.classes, spans=model.spans)
        return frame.assign(recording=self.recording, value=frame["value"].round(6))

    def __repr__(self) -> str:
        return f"Timeline({self.recording!r}, {len(self)} windows, {len(self._bouts.label)} bouts)"

    def _repr_html_(self) -> str:
        return self.bouts().to_html(index=False, max_rows=30)

    @cached_property
    def _decisions(self) -> Decisions:
        chain = self.signature.smoothing
        return Decisions.of(smooth(self.probabilities, self.segment, chain) if chain else self.probabilities)

    @cached_property
    def _bouts(self) -> Stretches:
        model = self.signature
        length_s, step_s = model.length / model.rate, model.step / model.rate
        return find_bouts(self._decisions, self.segment, self.segments, length_s=length_s, step_s=step_s)

    def _frame(self, start_s: np.ndarray, end_s: np.ndarray, label: np.ndarray) -> pd.DataFrame:
        predicted = pd.Index(self.signature.classes).take(label)
        times = {"start_s": start_s.round(6), "end_s": end_s.round(6)}
        return pd.DataFrame({"recording": self.recording, **times, "predicted": predicted})
