"""What health studies report of a recording: time in each activity, bouts, and spans such as a timed test."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from harlab.inference.bouts import Stretches

_AT_THE_EDGE = 1e-6  # seconds


def measure(
    bouts: Stretches, *, recordings: int, classes: Sequence[str], spans: Mapping[str, tuple[str, str]]
) -> pd.DataFrame:
    """A row for each recording (by index) and measure, with its `value` and `status`.

    A span runs from the first start of one activity to the last end of another. Its status is "failure" where
    there is no such pair, and "cut" where it touches the recording's start or end, or a gap. An activity that
    never occurs has no mean bout length, and the status "absent". All else is a "success".
    """
    cell, shape = bouts.recording * len(classes) + bouts.label, (recordings, len(classes))
    count = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)
    time = np.bincount(cell, bouts.end_s - bouts.start_s, minlength=count.size).reshape(shape)
    mean, success = time / np.where(count, count, np.nan), np.full(recordings, "success")
    columns = {}
    for name, ends in spans.items():
        first, last = (bouts.label == (classes.index(end) if end in classes else -1) for end in ends)
        columns[f"span_s:{name}"] = _span(bouts, first, last, recordings)
    for at, name in enumerate(classes):
        columns[f"time_s:{name}"] = time[:, at], success
        columns[f"bouts:{name}"] = count[:, at], success
        columns[f"mean_bout_s:{name}"] = mean[:, at], np.where(count[:, at], success, "absent")
    values, statuses = (np.stack(parts, axis=1).ravel() for parts in zip(*columns.values(), strict=True))
    return pd.DataFrame(
        {
            "recording": np.repeat(np.arange(recordings), len(columns)),
            "measure": np.tile(list(columns), recordings),
            "value": values,
            "status": statuses,
        }
    )


def _span(
    bouts: Stretches, opening: np.ndarray, closing: np.ndarray, recordings: int
) -> tuple[np.ndarray, np.ndarray]:
    count = len(bouts.label)
    first, last = np.full(recordings, count), np.full(recordings, -1)
    np.minimum.at(first, bouts.recording[opening], np.flatnonzero(opening))
    np.maximum.at(last, bouts.recording[closing], np.flatnonzero(closing))
    found = first <= last
    first, last = first[found], last[found]
    # breaks[i]: something other than a change of activity lies before bout i.
    breaks = np.ones(count + 1, np.bool_)
    breaks[1:-1] = (np.diff(bouts.recording) != 0) | (bouts.start_s[1:] - bouts.end_s[:-1] > _AT_THE_EDGE)
    value, status = np.full(recordings, np.nan), np.full(recordings, "failure")
    value[found] = bouts.end_s[last] - bouts.start_s[first]
    status[found] = np.where(breaks[first] | breaks[last + 1], "cut", "success")
    return value, status
