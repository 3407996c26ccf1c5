"""One model's answers for the subjects that it did not see, and what can be measured from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harlab.data import UNLABELLED
from harlab.inference.bouts import Decisions, Stretches, find_bouts
from harlab.inference.measures import measure
from harlab.study.layout import Layout
from harlab.study.scoring import Answers


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One source, model and repeat. The arrays have an entry for each window in `rows`, labelled or not."""

    layout: Layout
    rows: NDArray[np.intp]
    decisions: Decisions
    unsmoothed: NDArray[np.int16]
    trained: NDArray[np.int32]  # the count of training subjects

    @classmethod
    def join(cls, layout: Layout, fits: Sequence[tuple[list[str], int, Answers]]) -> "HeldOut":
        """From each fit's test subjects, count of training subjects, and answers."""
        rows = np.concatenate([layout.rows(subjects) for subjects, _, _ in fits])
        parts = [
            (
                *vars(answers.decisions).values(),
                answers.unsmoothed,
                np.full(len(answers.unsmoothed), trained, np.int32),
            )
            for _, trained, answers in fits
        ]
        order = np.argsort(rows, kind="stable")
        label, confidence, crossing, unsmoothed, counts = (
            np.concatenate(p)[order] for p in zip(*parts, strict=True)
        )
        return cls(layout, rows[order], Decisions(label, confidence, crossing), unsmoothed, counts)

    def predictions(self, classes: Sequence[str]) -> pd.DataFrame:
        """A row for each labelled window."""
        layout, names = self.layout, pd.Index(classes)
        known = layout.label[self.rows] != UNLABELLED
        rows = self.rows[known]
        return pd.DataFrame(
            {
                "train_subjects": self.trained[known],
                "subject": pd.Index(layout.subjects).take(layout.recording[rows]),
                "recording": pd.Index(layout.names).take(layout.recording[rows]),
                "start_s": layout.start_s[rows].round(6),
                "label": names.take(layout.label[rows]),
                "predicted": names.take(self.decisions.label[known]),
                "predicted_unsmoothed": names.take(self.unsmoothed[known]),
                "confidence": self.decisions.confidence[known],
            }
        )

    def bouts(self) -> Stretches:
        layout = self.layout
        segment = layout.segment[self.rows]
        return find_bouts(
            self.decisions, segment, layout.segments, length_s=layout.length_s, step_s=layout.step_s
        )

    def measures(self, classes: Sequence[str], spans: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
        """Each measure from the answers and from the reference, both over labelled time alone.

        A predicted span keeps its own ends. Cut to the labelled time, it could never start early or end late
        where only the span itself is labelled.
        """
        layout, count, found = self.layout, len(self.layout.names), self.bouts()
        measured, uncut, reference = (
            measure(bouts, recordings=count, classes=classes, spans=spans)
            for bouts in (found.within(layout.reference), found.reaching(layout.reference), layout.reference)
        )
        measured = measured.mask(measured["measure"].str.startswith("span_s:"), uncut)
        labelled, whole = (
            np.bincount(part.recording, part.end_s - part.start_s, count)
            for part in (layout.reference, layout.segments)
        )
        recording = reference["recording"].to_numpy()
        status = measured["status"].replace("absent", "failure")
        status[(reference["status"] == "cut") & (status == "success")] = "cut"
        status[reference["value"].isna()] = "no reference"
        frame = pd.DataFrame(
            {
                "subject": pd.Index(layout.subjects).take(recording),
                "recording": pd.Index(layout.names).take(recording),
                "measure": reference["measure"],
                "measured": measured["value"].round(6),
                "reference": reference["value"].round(6),
                "status": status,
                "labelled_share": (labelled / np.where(whole, whole, 1)).round(6)[recording],
            }
        )
        tested = np.bincount(layout.recording[self.rows], minlength=count) > 0
        return frame[(tested & (labelled > 0))[recording]]
