"""Turn a column of times, as numbers or as text, into seconds."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harlab.data.timing.clock import middle
from harlab.errors import DataError

DAY = 86400.0
FACTORS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_EPOCHS = (6e8, 4.2e9)  # 1989 to 2103, in seconds; some devices count from 2000
_TIME_OF_DAY = r"\d+:\d\d(:\d\d)?([.,:]\d+)?"
_DAY_AND_MONTH = r"^(?P<a>\d\d?)[-/](?P<b>\d\d?)[-/]\d{2,4}"
_ZONE = r"\d:\d\d.*(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)$"


@dataclass(frozen=True)
class Clock:
    """Where the times of a table's rows come from."""

    column: int | None = None  # None: the rows are evenly spaced
    text: bool = False
    factor: float | None = None  # seconds per unit of the column, or per row; None if the values must tell
    format: str | None = None
    wrap: float | None = None  # the value at which the column starts again from zero
    start: float = 0.0  # seconds added to every time
    zoned: bool = False  # whether text times state their zone
    timed: bool = True  # False if `factor` comes from an option, the file having no time of its own


def is_text_time(cell: str) -> bool:
    return re.search(r"\d:\d|\d[-/.]\d+[-/.]\d", cell) is not None


def is_time_of_day(cell: str) -> bool:
    return re.fullmatch(_TIME_OF_DAY, cell) is not None


def has_zone(cell: str) -> bool:
    return re.search(_ZONE, cell) is not None


def epoch_factor(value: float) -> float | None:
    """The unit in which a number is a plausible Unix time, if any."""
    return next((factor for factor in FACTORS.values() if _EPOCHS[0] < value * factor < _EPOCHS[1]), None)


def guess_unit(stamps: NDArray[np.float64]) -> str | None:
    """The unit of numeric times: from their size if they count from an epoch, else from their steps.

    Units are a thousand apart, so just one gives a rate between 1.1 Hz and 1.1 kHz. Steps of exactly 1
    or 1000 fit two, or a row counter, and give None.
    """
    steps = np.abs(np.diff(stamps))
    moved = steps[steps > 0]
    if not len(moved):
        return None
    step = middle(moved) * len(moved) / len(steps)
    if step not in (1, 1e3, 1e6):  # Rows that come in packets are further apart than most steps say.
        step = max(step, float(np.sort(steps)[: len(steps) * 99 // 100].sum()) / len(steps))
    epoch = epoch_factor(middle(stamps))
    for unit, factor in FACTORS.items():
        if factor == epoch and 2e-4 <= step * factor <= 2:
            return unit
    if step in (1, 1e3, 1e6):
        return None
    return next((unit for unit, factor in FACTORS.items() if step * factor < 0.9), "ns")


def parse_times(cells: pa.Array, place: str, format: str | None = None) -> NDArray[np.float64]:
    """Dates as seconds since 1970 (in UTC, where they state a zone); hh:mm:ss as seconds. NaN if empty."""
    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    if cells.null_count == len(cells):
        return np.full(len(cells), np.nan)
    first = cells.drop_null()[0].as_py()
    if format is None and re.search(r":\d\d[:,]\d{3}|:\d\d:\d\d,", first):
        cells = pc.replace_substring_regex(cells, r"(:\d\d)(?::(\d{3,})|,(\d+))", r"\1.\2\3")
    if format is None:
        try:
            if is_time_of_day(first):
                return _since_midnight(cells)
            stamps = pc.cast(cells, pa.timestamp("ns", "UTC" if has_zone(first) else None))
            return np.asarray(pc.cast(stamps, pa.int64()).to_numpy(zero_copy_only=False) / 1e9)
        except pa.ArrowInvalid:
            pass  # Not ISO 8601 throughout: pandas knows more spellings, and shows which cell is wrong.
    return _by_pandas(cells, place, format)


def _since_midnight(cells: pa.Array) -> NDArray[np.float64]:
    parts = pc.split_pattern(pc.fill_null(cells, "nan"), ":")
    values = pc.cast(parts.flatten(), pa.float64()).to_numpy()
    row = pc.list_parent_indices(parts).to_numpy()
    power = parts.offsets.to_numpy()[1:][row] - np.arange(len(row)) - 1
    return np.bincount(row, values * 60.0**power).astype(np.float64)


def _by_pandas(cells: pa.Array, place: str, format: str | None) -> NDArray[np.float64]:
    texts = pd.Series(cells.to_pylist(), dtype=object)
    first = texts.dropna().iloc[0]
    day_first = format is None and _day_first(texts, place)
    spelling = format
    if format is None:
        # Guessed from a fixed example of the same shape, since rows then parse a hundred times faster.
        shape = re.sub(r"^\d\d?([-/.])\d\d?(?=[-/.])", r"25\g<1>11" if day_first else r"11\g<1>25", first)
        spelling = pd.tseries.api.guess_datetime_format(shape, dayfirst=day_first)
    try:
        stamps = pd.to_datetime(texts, format=spelling or "ISO8601", errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise DataError(f"{place}: time_format = {format!r} cannot be used ({error}).") from error
    wrong = texts[stamps.isna() & texts.notna()]
    if len(wrong):
        raise DataError(
            f"{place}: {wrong.iloc[0]!r} is not a time like the others. Correct it, or give the spelling, "
            'as in time_format = "%d/%m/%Y %H:%M:%S.%f".'
        )
    return np.asarray((stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), dtype=np.float64)


def _day_first(texts: "pd.Series[str]", place: str) -> bool:
    dates = pd.Series(texts.dropna().str[:10].unique())
    parts = dates.str.extract(_DAY_AND_MONTH).dropna().astype(int)
    if parts.empty:
        return re.match(r"\d\d?[. ]", dates[0]) is not None
    if (parts <= 12).all(axis=None) and (parts["a"] != parts["b"]).any():
        raise DataError(
            f"{place}: {dates[0].strip()!r} may give the day or the month first. "
            'Give the spelling, as in time_format = "%d/%m/%Y %H:%M:%S.%f".'
        )
    return bool((parts["a"] > 12).any())
