"""Scores from a confusion matrix, and the calibration error."""

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.integer]
Matrix = NDArray[np.int64]
Scores = NDArray[np.float64]

CONFIDENCE_BINS = 10


def confusion(label: Labels, predicted: Labels, classes: int) -> Matrix:
    """Counts of windows: the reference class by row, the predicted one by column."""
    cells = label.astype(np.int64) * classes + predicted
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def accuracy(matrix: Matrix) -> float:
    return float(np.trace(matrix) / matrix.sum())


def per_class(matrix: Matrix) -> tuple[Scores, Scores, Scores]:
    """Precision, recall and F1.

    A class that was never performed has no recall and no F1, and one never predicted has no precision: NaN.
    """
    right, performed, predicted = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
    support = np.where(performed, performed, np.nan)
    return right / np.where(predicted, predicted, np.nan), right / support, 2 * right / (support + predicted)


def macro_f1(matrix: Matrix) -> float:
    """The mean F1 of the classes that were performed. Predicting another class lowers their recall."""
    f1 = per_class(matrix)[2]
    return float(f1[~np.isnan(f1)].mean())


def reliability(confidence: NDArray[np.float32], right: NDArray[np.bool_]) -> tuple[Matrix, Scores, Scores]:
    """For each tenth of confidence: its windows, their summed confidence, and how many were right."""
    tenth = np.minimum(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(np.intp)
    sums = (
        np.bincount(tenth, weights, CONFIDENCE_BINS).astype(np.float64) for weights in (confidence, right)
    )
    return np.bincount(tenth, minlength=CONFIDENCE_BINS), next(sums), next(sums)


def calibration_error(confidence: NDArray[np.float32], right: NDArray[np.bool_]) -> float:
    """The expected calibration error: the gap between confidence and accuracy, averaged over the bins."""
    if np.isnan(confidence).any():
        return np.nan
    _, claimed, achieved = reliability(confidence, right)
    return float(np.abs(claimed - achieved).sum() / len(right))
