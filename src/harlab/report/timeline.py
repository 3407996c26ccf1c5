"""One recording over time: its signal, its reference labels and a model's answers."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from harlab.inference.bouts import Stretches
from harlab.report.drawing import MOST_VECTOR_MARKS, MUTED, canvas, label, room_for
from harlab.report.lineup import Lineup
from harlab.study.layout import Layout

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS, _FEWEST_LANES = 600, 3
_UNITS = ((7200, 3600, "h"), (300, 60, "min"), (0, 1, "s"))  # from this many seconds; their seconds; name


def timeline(lineup: Lineup, layout: Layout, bouts: Stretches, recording: int) -> "Figure":
    """Each class has a lane, so that any number of them can be told apart without their colours."""
    parts = (layout.reference, 0.86, 0.25), (bouts, 0.34, 1.0)  # with the height and opacity of their bars
    present = np.unique(np.concatenate([part.label[part.recording == recording] for part, _, _ in parts]))
    classes = [lineup.manifest.classes[at] for at in present]
    labels, mine = [label(name) for name in classes], layout.segments.recording == recording
    start_s, end_s = layout.segments.start_s[mine].min(), layout.segments.end_s[mine].max()
    unit, unit_name = next((seconds, name) for least, seconds, name in _UNITS if end_s >= least)
    lanes_count = max(len(labels), _FEWEST_LANES)
    lanes_height = min(0.19 * lanes_count, 0.6 + 0.11 * lanes_count)
    figure, (signal, lanes) = canvas(0.65, lanes_height, left=max(0.55, room_for(labels)))

    time_s, low, high = _outline(layout, recording)
    signal.fill_between(time_s / unit, low, high, color=MUTED, alpha=0.6, linewidth=0.3)
    signal.set(xlim=(start_s / unit, end_s / unit), xticks=[], ylabel=label(layout.outlined))
    signal.locator_params("y", nbins=3)
    signal.spines["bottom"].set_visible(False)

    for lane, (code, name) in enumerate(zip(present, classes, strict=True)):
        for part, height, alpha in parts:
            own = (part.recording == recording) & (part.label == code)
            spans = np.column_stack([part.start_s[own], part.end_s[own] - part.start_s[own]]) / unit
            if len(spans):
                bars = lanes.broken_barh(
                    spans.tolist(), (lane - height / 2, height), alpha=alpha, linewidth=0
                )
                bars.set_facecolor(lineup.class_colours[name])
                bars.set_rasterized(len(spans) * len(classes) > MOST_VECTOR_MARKS)
    spare = (lanes_count - len(labels)) / 2
    lanes.set(
        xlim=signal.get_xlim(), ylim=(len(labels) - 0.4 + spare, -0.6 - spare), xlabel=f"Time ({unit_name})"
    )
    lanes.set_yticks(range(len(labels)), labels)
    lanes.tick_params("y", length=0)
    lanes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
    lanes.grid(axis="y")
    return figure


def _outline(layout: Layout, recording: int) -> tuple[NDArray[np.float64], ...]:
    """Times, and the least and greatest values about each, with NaN where the signal has a gap."""
    rows = np.flatnonzero(layout.recording == recording)
    opens = np.diff(layout.segment[rows], prepend=-1) != 0
    first = np.flatnonzero(opens | (np.arange(len(rows)) % (len(rows) // _MOST_POINTS + 1) == 0))
    series = (
        layout.start_s[rows[first]] + layout.length_s / 2,
        np.minimum.reduceat(layout.outline[rows, 0], first),
        np.maximum.reduceat(layout.outline[rows, 1], first),
    )
    return tuple(np.insert(one.astype(np.float64), np.flatnonzero(opens[first]), np.nan) for one in series)
