"""The figures of scores: by subject, by training size, by confidence and by class."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from harlab.report.drawing import INK, MUTED, WIDTH, canvas, label, legend_room, room_for
from harlab.report.lineup import Lineup, capital

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def paired_scores(lineup: Lineup, source: str) -> "Figure":
    """A row for each model. A thin line joins each subject's scores, and a bar is the mean's interval."""
    scores, ranking = lineup.by_subject(source), lineup.results.ranking
    labels, rows = [label(model) for model in scores.columns], np.arange(scores.shape[1])
    figure, (axes,) = canvas(max(0.9, min(0.42 * len(rows), 1.2 + 0.17 * len(rows))), left=room_for(labels))
    faint = min(0.5, 2 / np.sqrt(len(scores)) / 1.5)
    apart = np.column_stack([scores.to_numpy(), np.full(len(scores), np.nan)]).ravel()
    axes.plot(apart, np.resize([*rows, np.nan], len(apart)), color=MUTED, linewidth=0.4, alpha=faint)
    ranked = ranking[ranking["source"] == source][["model", "mean", "ci_low", "ci_high"]]
    for row, (model, mean, low, high) in enumerate(ranked.itertuples(index=False)):
        colour = lineup.model_colours[model]
        axes.plot(scores[model], np.full(len(scores), row), "o", color=colour, alpha=0.55, markeredgewidth=0)
        axes.plot([low, high], [row - 0.26] * 2, color=colour, linewidth=1.8, solid_capstyle="butt")
        axes.plot(mean, row - 0.26, "D", color=colour, markersize=4.6, mec="white", markeredgewidth=0.6)
    # One scale for all sources, so that their figures can be read side by side.
    everything = [lineup.by_subject(leader.source).to_numpy().ravel() for leader in lineup.leaders]
    ends = np.concatenate([*everything, ranking["ci_low"], ranking["ci_high"]])
    least, most = np.nanmin(ends), np.nanmax(ends)
    margin = max(0.04 * (most - least), 0.005)
    axes.set(xlim=(least - margin, most + margin), ylim=(len(rows) - 0.65, -0.6))
    axes.set_xlabel(capital(lineup.metric_name))
    axes.set_yticks(rows, labels)
    axes.tick_params("y", length=0)
    axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure


def learning_curves(lineup: Lineup, curves: pd.DataFrame) -> "Figure":
    """One source's rows of the learning curve. A ring marks the size past which nothing was gained."""
    figure, axes = _with_legend(lineup, curves["model"].unique())
    plateaus = {
        (one.source, one.model, one.size) for one in lineup.results.plateaus if one.size < one.largest
    }
    for model, own in curves.sort_values("size").groupby("model", sort=False):
        colour = lineup.model_colours[str(model)]
        axes.fill_between(own["size"], own["ci_low"], own["ci_high"], color=colour, alpha=0.12, linewidth=0)
        axes.plot(own["size"], own["mean"], color=colour, marker=lineup.markers[str(model)], markersize=2.8)
        level = own[[key in plateaus for key in zip(own["source"], own["model"], own["size"], strict=True)]]
        axes.plot(level["size"], level["mean"], "o", color=colour, markersize=8, markerfacecolor="none")
    axes.set(xlabel="Training subjects", ylabel=capital(lineup.metric_name))
    axes.locator_params("x", integer=True, min_n_ticks=1)
    return figure


def reliability(lineup: Lineup, bins: dict[str, pd.DataFrame]) -> "Figure":
    """Each model's accuracy against its confidence. A mark's area grows with its share of the windows."""
    figure, axes = _with_legend(lineup, bins)
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.6, linestyle="--")
    for model, own in bins.items():
        colour, area = lineup.model_colours[model], 4 + 50 * own["windows"] / own["windows"].sum()
        axes.plot(own["confidence"], own["accuracy"], color=colour, linewidth=0.9)
        axes.scatter(own["confidence"], own["accuracy"], area, colour, marker=lineup.markers[model], lw=0)
    axes.set(xlabel="Confidence", ylabel="Accuracy", xlim=(0, 1.04), ylim=(-0.04, 1.04))
    return figure


def confusion(shares: pd.DataFrame) -> "Figure":
    """A matrix of each row's shares, written as percentages."""
    labels, size = [label(name) for name in shares.index], len(shares)
    margin = room_for(labels) + 0.16
    side = max(WIDTH - margin - 0.12, 0.19 * size)
    figure, (axes,) = canvas(side, left=margin, bottom=margin, width=margin + side + 0.12)
    values, edges = shares.to_numpy(), np.arange(size + 1) - 0.5
    axes.pcolormesh(edges, edges, values, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.4)
    for row, column in np.argwhere(values > 0.005):
        share = values[row, column]
        axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", c="w" if share > 0.55 else INK)
    axes.set_xticks(range(size), labels, rotation=90)
    axes.set_yticks(range(size), labels)
    axes.set(xlabel="Predicted (% of the row)", ylabel="Reference", ylim=(size - 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0)
    return figure


def _with_legend(lineup: Lineup, shown: Iterable[str]) -> tuple["Figure", "Axes"]:
    from matplotlib.lines import Line2D

    models = sorted(shown, key=list(lineup.manifest.models).index)
    labels = [label(model) for model in models]
    columns, bottom = legend_room(labels)
    figure, (axes,) = canvas(1.9, bottom=bottom)
    axes.grid(axis="y")
    keys = [Line2D([], [], color=lineup.model_colours[one], marker=lineup.markers[one]) for one in models]
    # Older Matplotlib leaves out labels that begin with an underscore, so the texts are set afterwards.
    legend = figure.legend(keys, ["-"] * len(keys), loc="lower center", ncols=columns, columnspacing=1.2)
    for text, words in zip(legend.get_texts(), labels, strict=True):
        text.set_text(words)
    return figure, axes
