"""The Bland-Altman plot."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harlab.atomic import replacing
from harlab.errors import OptionError
from harlab.report.drawing import MOST_VECTOR_MARKS
from harlab.stats import BlandAltman, wording

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
_POINTS, _BIAS, _LIMITS = "#0072B2", "#000000", "#D55E00"
_FORMATS = (".png", ".svg", ".pdf")
_MOST_PANELS = 48


def bland_altman_figure(
    result: BlandAltman | Mapping[str, BlandAltman], *, title: str | None = None, unit: str | None = None
) -> Figure:
    """Each pair's difference against its mean, with the bias, the limits and their intervals as bands.

    A mapping, such as `stats.agree_by` returns, gives a panel for each result.
    """
    panels = {"": result} if isinstance(result, BlandAltman) else result
    if not 0 < len(panels) <= _MOST_PANELS:
        raise OptionError(
            f"A plot holds 1 to {_MOST_PANELS} panels, but there are {len(panels)}. Select fewer."
        )
    columns = min(3, math.ceil(math.sqrt(len(panels))))
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(5.4 * columns, 3.8 * rows), layout="constrained")
    for place, (name, panel) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.set_title(name, parse_math=False)
        draw_bland_altman(axes, panel, f" ({unit})" if unit else "")
    if title:
        figure.suptitle(title, parse_math=False)
    return figure


def save_bland_altman(result: BlandAltman | Mapping[str, BlandAltman], path: Path) -> None:
    """Write the plot as PNG, SVG or PDF, by the path's ending."""
    if path.suffix.lower() not in _FORMATS:
        raise OptionError(f"Cannot write a plot to {path}. End its name with one of {', '.join(_FORMATS)}.")
    figure = bland_altman_figure(result)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=300 if len(figure.axes) == 1 else 150)


def draw_bland_altman(axes: Axes, result: BlandAltman, unit: str) -> None:
    """One panel. The lines' labels need a margin to the right of `axes`."""
    axes.set_xlabel(f"Mean of {result.measured} and {result.reference}{unit}", parse_math=False)
    axes.set_ylabel(f"{result.measured} − {result.reference}{unit}", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.axhline(0, color="0.7", linewidth=0.6)
    outside = np.isin(result.differences, [point.difference for point in result.outside])
    for chosen, colour, marker in ((~outside, _POINTS, "o"), (outside, _LIMITS, "D")):
        axes.scatter(
            result.averages[chosen],
            result.differences[chosen],
            s=rcParams["font.size"] ** 2 / 6,
            color=colour,
            marker=marker,
            alpha=0.65,
            linewidths=0,
            zorder=3,
            rasterized=result.n > MOST_VECTOR_MARKS,
        )
    if result.undefined:
        axes.text(
            0.5,
            0.9,
            f"Undefined: {result.undefined}",
            transform=axes.transAxes,
            ha="center",
            fontsize="small",
        )
        return
    lines = [("Bias ", "center", result.bias, result.bias_ci, _BIAS, "-")]
    if result.sd:  # otherwise all three lines are one
        lines += [
            ("−1.96 SD\n", "top", result.loa[0], result.loa_ci[0], _LIMITS, "--"),
            ("+1.96 SD\n", "bottom", result.loa[1], result.loa_ci[1], _LIMITS, "--"),
        ]
    for name, side, value, ci, colour, style in lines:
        axes.axhspan(*ci, color=colour, alpha=0.1, linewidth=0)
        axes.axhline(value, color=colour, linestyle=style, linewidth=1.1)
        label = f"{name}{wording.number(value, result.sd)}".replace("-", "−")
        axes.text(
            1.01,
            value,
            label,
            transform=axes.get_yaxis_transform(),
            va=side,
            color=colour,
            fontsize="small",
        )
