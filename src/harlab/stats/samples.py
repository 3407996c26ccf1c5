"""Arguments to clean arrays, and equality as exact arithmetic would see it."""

from collections.abc import Collection
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from harlab.errors import DataError, OptionError

Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.intp]

# Spreadsheets keep 15 digits, so this is above the noise of a saved value and below any real difference.
_RELATIVE_NOISE = 1e-14
# Fourth powers of the values must stay finite.
_LARGEST = 1e70


def numbers(values: ArrayLike, name: str = "the sample") -> Floats:
    """One dimension of floats, with NaN for blanks. Text and infinities are errors."""
    array = np.asarray(values)
    if array.ndim != 1:
        raise DataError(f"{name} must be one sequence of numbers, but its shape is {array.shape}.")
    if array.dtype.kind in "mM":
        raise DataError(f"{name} holds dates or times. Convert them to numbers, such as seconds.")
    if array.dtype.kind == "f" and array.itemsize < 8:
        array = array.astype(str).astype(np.float64)  # a plain cast would turn 0.1 into 0.10000000149
    elif array.dtype.kind not in "fiub":
        cells = pd.Series(array, dtype=object)
        parsed = pd.to_numeric(cells, errors="coerce")
        unread = cells[parsed.isna() & cells.notna()].astype(str).str.strip()
        if len(text := unread[unread != ""]):
            raise DataError(
                f"{name} holds {text.iloc[0]!r}, which is not a number. Correct it or leave it blank."
            )
        array = parsed.to_numpy(dtype=np.float64, na_value=np.nan)
    array = array.astype(np.float64, copy=False)
    if (huge := np.abs(array) > _LARGEST).any():
        raise DataError(f"{name} holds {array[huge][0]}, which is too large. Correct it or leave it blank.")
    return array


def present(values: ArrayLike, name: str = "the sample") -> tuple[Floats, int]:
    """The values that are there, and the count of those missing."""
    array = numbers(values, name)
    kept = array[~np.isnan(array)]
    return kept, len(array) - len(kept)


def side_by_side(*samples: ArrayLike) -> Floats:
    """Paired samples as columns. Series that share index labels are matched by them, others by position."""
    series = [sample for sample in samples if isinstance(sample, pd.Series)]
    if len(series) == len(samples) and all(sample.index.is_unique for sample in series):
        joined = pd.concat(series, axis=1, ignore_index=True, sort=False)
        if len(joined) < sum(map(len, series)):
            samples = tuple(joined[column] for column in joined)
    columns = [numbers(sample) for sample in samples]
    if len(set(lengths := [len(column) for column in columns])) > 1:
        raise DataError(f"Paired samples need one value each per subject, but their lengths are {lengths}.")
    return np.column_stack(columns)


def complete(matrix: Floats) -> tuple[Floats, int]:
    """The rows with no blank, and the count of the others."""
    kept = matrix[~np.isnan(matrix).any(axis=1)]
    return kept, len(matrix) - len(kept)


def operands(x: ArrayLike, y: ArrayLike | None) -> tuple[Floats, Floats, int]:
    """The complete pairs as two rows, and the count of the others. With no `y`, the second row is 0."""
    pairs, missing = complete(side_by_side(x, np.zeros(len(numbers(x))) if y is None else y))
    return pairs.T[:1], pairs.T[1:], missing


def noise(x: Floats, y: Floats | float = 0.0) -> Floats:
    """How far rounding can have moved each `x - y`. It scales with the operands, not with the result."""
    return _RELATIVE_NOISE * np.maximum(np.abs(x), np.abs(y))


def is_constant(values: Floats, tolerance: Floats | None = None) -> bool:
    """Whether the values differ by no more than rounding."""
    tolerance = noise(values) if tolerance is None else tolerance
    return not values.size or bool(np.ptp(values) <= tolerance.max())


def variance(values: Floats, tolerance: Floats | None = None) -> float:
    """The sample variance: exactly 0 for constant values, and NaN for fewer than two."""
    return moments(values[None], None if tolerance is None else tolerance[None])[0][1]


def moments(rows: Floats, tolerance: Floats | None = None) -> list[tuple[float, float]]:
    """The `mean` and the `variance` of each row."""
    if rows.shape[1] < 2:
        return [(mean(row), np.nan) for row in rows]
    varies = np.ptp(rows, axis=1) > (noise(rows) if tolerance is None else tolerance).max(axis=1)
    return list(zip(rows.mean(axis=1).tolist(), (rows.var(axis=1, ddof=1) * varies).tolist(), strict=True))


def mean(values: Floats) -> float:
    """The mean, or NaN for no values."""
    return float(values.mean()) if len(values) else np.nan


def midranks(values: Floats, tolerance: Floats | None = None) -> Floats:
    """Ranks from 1 along the last axis. Values within rounding of each other share their mean rank."""
    tolerance = noise(values) if tolerance is None else tolerance
    order = np.argsort(values, axis=-1)
    ordered, slack = np.take_along_axis(values, order, -1), np.take_along_axis(tolerance, order, -1)
    starts = np.ones(values.shape, dtype=bool)
    starts[..., 1:] = np.diff(ordered) > np.maximum(slack[..., 1:], slack[..., :-1])
    run = np.cumsum(starts) - 1
    places = np.broadcast_to(np.arange(1.0, values.shape[-1] + 1), values.shape).ravel()
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, means_by(run, places)[run].reshape(values.shape), -1)
    return ranks


def means_by(codes: Codes, values: Floats, size: int = 0) -> Floats:
    """The mean of the values with each code, and NaN for a code that has none."""
    with np.errstate(invalid="ignore"):
        return np.bincount(codes, values, size) / np.bincount(codes, minlength=size)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse an option that is not among its choices."""
    if value not in choices:
        raise OptionError(f"{name} is {value!r}. Choose one of: {', '.join(choices)}.")


def check_confidence(confidence: float) -> None:
    """Refuse a confidence level that is not a fraction."""
    if not 0.5 <= confidence < 1:
        raise OptionError(f"confidence is {confidence}. Give a fraction from 0.5 to below 1, such as 0.95.")


def check_finite(name: str, value: float) -> None:
    """Refuse an option that is NaN or infinite."""
    if not np.isfinite(value):
        raise OptionError(f"{name} is {value}. Give a finite number.")
