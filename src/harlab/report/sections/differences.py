"""Which differences between models, and between sources, are real."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import pandas as pd

from harlab.report.blocks import (
    BLANK,
    Block,
    Cell,
    Column,
    Fold,
    Table,
    Text,
    bars,
    grouping,
    intervals,
    names,
    numbers,
)
from harlab.report.drawing import INK
from harlab.report.lineup import Lineup, capital
from harlab.report.sections.ranking import basis
from harlab.stats import Comparison, wording
from harlab.stats.multiplicity import CORRECTIONS

_MOST_OPEN_ROWS = 30


def differences(lineup: Lineup) -> Iterator[Block]:
    results = lineup.results
    if results.model_comparisons or results.source_comparisons:
        yield Text(
            "Differences are paired by subject. Those in bold are significant, with an adjusted p below "
            "0.05. One that is not significant does not show that the two are equal."
        )
    yield from _family(lineup, results.model_comparisons, "source", "model")
    yield from _family(lineup, results.source_comparisons, "model", "source")


def _family(lineup: Lineup, comparisons: dict[str, Comparison], within: str, by: str) -> Iterator[Block]:
    if not comparisons:
        return
    frame = pd.concat((_pairs(one, within, name) for name, one in comparisons.items()), ignore_index=True)
    caption = _caption(lineup, comparisons, within, by)
    table = Table(f"differences_{by}s", caption, frame, _columns(lineup, frame, by))
    if len(frame) <= _MOST_OPEN_ROWS:
        yield table
    else:
        first = frame[frame["a"] == frame.groupby(within)["a"].transform("first")]
        yield Table(None, f"{caption} These are the best {by}’s pairs.", first, _columns(lineup, first, by))
        yield Fold(f"All {len(frame)} pairs of {by}s", [table])
    notes = [
        f"A test is undefined: {pair.undefined}."
        for one in comparisons.values()
        for pair in one.pairs
        if pair.undefined
    ]
    # The caption already says what shared fits mean.
    notes += [
        note
        for one in comparisons.values()
        for note in one.notes
        if "share fits" not in note or "left out" in note
    ]
    yield from (Text(note, "note") for note in dict.fromkeys(notes))


def _pairs(comparison: Comparison, within: str, name: str) -> pd.DataFrame:
    """Each with the higher mean first."""
    order = sorted(comparison.groups, key=lambda one: -comparison.groups[one].mean)
    pairs = tuple(comparison.pair(a, b) for a, b in combinations(order, 2))
    frame = replace(comparison, pairs=pairs).to_frame()
    frame.insert(0, within, name)
    return frame.assign(effect=[pair.effect.name for pair in pairs], test=[pair.test for pair in pairs])


def _caption(lineup: Lineup, comparisons: dict[str, Comparison], within: str, by: str) -> str:
    caption = f"Differences in {lineup.metric_name} between {by}s, by {procedure(comparisons, within)}."
    caption += " Intervals are not adjusted."
    if any("Wilcoxon" in pair.test for one in comparisons.values() for pair in one.pairs):
        caption += " Under Wilcoxon’s test the difference is the Hodges-Lehmann estimate."
    if omnibus := {name: one.omnibus for name, one in comparisons.items() if one.omnibus}:
        tests = (
            f"{name}: " * (len(comparisons) > 1) + wording.p_value(one.best_p)
            for name, one in omnibus.items()
        )
        caption += f" A pair counts only if the test of all {by}s is significant ({'; '.join(tests)})."
    return caption + basis(lineup)


def procedure(comparisons: dict[str, Comparison], within: str) -> str:
    """For example "the paired t test with Holm correction"."""
    first = next(iter(comparisons.values()))
    words = " or ".join(
        dict.fromkeys(f"the {pair.test}" for one in comparisons.values() for pair in one.pairs)
    )
    words += " (chosen by the Shapiro-Wilk test)" * (first.method == "normality")
    words += f" with {CORRECTIONS[first.correction][0]} correction"
    words += f" within each {within}" * (len(comparisons) > 1)
    return words + (f", after the {first.omnibus.test}" if first.omnibus else "")


def _columns(lineup: Lineup, frame: pd.DataFrame, by: str) -> list[Column]:
    colours, real, effects = lineup.model_colours, frame["significant"], frame["effect"].unique()
    family = lineup.source_column(frame) if by == "model" else [grouping("Model", frame["model"], colours)]
    keys = colours if by == "model" else None
    return [
        *family,
        names(capital(by), frame["a"], keys),
        names("minus", frame["b"], keys),
        _bold(numbers("Difference", frame["difference"]), real),
        intervals("95% CI", frame["ci_low"], frame["ci_high"]),
        bars(
            frame[["difference", "ci_low", "ci_high"]], [INK if one else "#9aa3af" for one in real], zero=True
        ),
        _p_values("p", frame["p"]),
        _bold(_p_values("Adjusted p", frame["p_adjusted"]), real),
        numbers(f"Effect ({effects[0]})" if len(effects) == 1 else "Effect", frame["effect_size"], ".2f"),
        *[names("Effect is", frame["effect"])] * (len(effects) > 1),
    ]


def _p_values(heading: str, values: "pd.Series[float]") -> Column:
    texts = (
        BLANK if math.isnan(p) else wording.p_value(p).removeprefix("p ").removeprefix("= ") for p in values
    )
    return Column(heading, [Cell(text) for text in texts])


def _bold(column: Column, chosen: "pd.Series[bool]") -> Column:
    cells = [replace(cell, strong=bool(one)) for cell, one in zip(column.cells, chosen, strict=True)]
    return replace(column, cells=cells)
