"""A fitted model's answers for its test subjects, and their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harlab.data import UNLABELLED
from harlab.inference.bouts import Decisions
from harlab.study import metrics

if TYPE_CHECKING:
    from harlab.study.learning import Learnt, Material


class Score(NamedTuple):
    """One test subject under one fit. The unsmoothed scores are NaN for a model that does not smooth."""

    subject: str
    windows: int
    accuracy: float
    macro_f1: float
    accuracy_unsmoothed: float
    macro_f1_unsmoothed: float
    calibration_error: float


@dataclass(frozen=True, eq=False)
class Answers:
    """For every window of the test subjects, labelled or not."""

    decisions: Decisions
    unsmoothed: NDArray[np.int16]


def score(learnt: "Learnt", material: "Material", subjects: Sequence[int]) -> tuple[list[Score], Answers]:
    from harlab.inference.smoothing import smooth  # reading results must not need JAX

    windows, rows = material.windows, material.rows(subjects)
    raw = learnt.classify(rows)
    if raw.shape != (len(rows), len(learnt.classes)) or not np.isfinite(raw).all():
        raise ValueError(
            f"expected finite probabilities of {len(learnt.classes)} classes, shaped {raw.shape}"
        )
    labels = learnt.classes.astype(np.int16)
    decisions = Decisions.of(
        smooth(raw, windows.segment[rows], learnt.smoothing) if learnt.smoothing else raw
    )
    confidence = decisions.confidence if learnt.confident else np.full(len(rows), np.nan, np.float32)
    answers = Answers(
        replace(decisions, label=labels[decisions.label], confidence=confidence), labels[raw.argmax(axis=1)]
    )
    scores, reference = [], windows.label[rows]
    for own in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(material.subject[rows])) + 1):
        known = own[reference[own] != UNLABELLED]
        label, predicted = reference[known], answers.decisions.label[known]
        if not len(known):
            continue
        matrix, unsmoothed = metrics.confusion(label, predicted, len(windows.classes)), (np.nan, np.nan)
        if learnt.smoothing:
            plain = metrics.confusion(label, answers.unsmoothed[known], len(windows.classes))
            unsmoothed = metrics.accuracy(plain), metrics.macro_f1(plain)
        subject = windows.recordings[windows.segments.recording[windows.segment[rows[own[0]]]]].subject
        error = metrics.calibration_error(confidence[known], label == predicted)
        scores.append(
            Score(subject, len(known), metrics.accuracy(matrix), metrics.macro_f1(matrix), *unsmoothed, error)
        )
    return scores, answers
