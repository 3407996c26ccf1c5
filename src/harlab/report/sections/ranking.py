"""Which model scored best, and which differences are real."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from harlab.models.context import margin_for
from harlab.report import plots
from harlab.report.blocks import (
    BLANK,
    Block,
    Cell,
    Column,
    Fold,
    Gallery,
    Plot,
    Table,
    Text,
    bars,
    counts,
    intervals,
    names,
    numbers,
)
from harlab.report.lineup import Lineup, capital
from harlab.report.sections.opening import answer_and_rest
from harlab.stats import Comparison, wording
from harlab.stats.multiplicity import CORRECTIONS
from harlab.study.verdict import METRICS

_BESIDE = {name: capital(words) for name, words in METRICS.items()}
_BESIDE |= {f"{name}_unsmoothed": f"Unsmoothed {words}" for name, words in METRICS.items()}
_MOST_OPEN_ROWS = 30


def ranking(lineup: Lineup) -> Iterator[Block]:
    frame = lineup.results.ranking
    colours = frame["model"].map(lineup.model_colours)
    columns = [
        *lineup.who(frame),
        *score_columns(lineup, frame),
        bars(frame[["mean", "ci_low", "ci_high"]], colours),
        numbers("Median", frame["median"]),
        *(numbers(heading, frame[name]) for name, heading in _BESIDE.items() if name in frame),
        counts("Subjects", frame["subjects"]),
    ]
    caption = f"Mean {lineup.metric_name} over test subjects, highest first.{basis(lineup)}"
    yield Table("ranking", caption, frame, columns)
    if rest := answer_and_rest(lineup)[1]:
        yield Text(" ".join(rest))
    for note in (*_smoothing(lineup), *_delays(lineup)):
        yield Text(note, "note")
    yield Gallery(
        [
            Plot(
                lineup.stem("scores", source),
                f"Each subject’s {lineup.metric_name}{lineup.on(source)}. A line joins one subject’s scores; "
                "the diamond and bar are the mean and its 95% interval.",
                partial(plots.paired_scores, lineup, source),
            )
            for source, _ in lineup.leaders
        ]
    )


def score_columns(lineup: Lineup, frame: pd.DataFrame) -> list[Column]:
    """The mean and interval of a frame that is shaped like the ranking."""
    mean = numbers(capital(lineup.metric_name), frame["mean"])
    return [mean, intervals("95% CI", frame["ci_low"], frame["ci_high"])]


def basis(lineup: Lineup) -> str:
    """What intervals and tests rest on, where that is not simply the subjects. Starts with a space."""
    how = lineup.manifest.evaluation
    bases = {
        "kfold": " A fold’s subjects share one fit, so means, intervals and tests are of the fold means.",
        "holdout": " The test subjects share their fits, so intervals and tests treat both as random."
        if how.repeats > 1
        else " One fit cannot tell a good model from a lucky one, so there are no intervals or tests.",
        "incremental": " Scores are of the largest training size.",
    }
    return bases.get(how.split, "")


def differences(lineup: Lineup) -> Iterator[Block]:
    results = lineup.results
    if results.model_comparisons or results.source_comparisons:
        yield Text(
            "Each row compares two on the same subjects. A difference is significant, and set in bold, where "
            "its adjusted p is below 0.05. One that is not significant does not show that the two are equal."
        )
    yield from _family(lineup, results.model_comparisons, "source", "model")
    yield from _family(lineup, results.source_comparisons, "model", "source")


def _family(lineup: Lineup, comparisons: dict[str, Comparison], within: str, by: str) -> Iterator[Block]:
    """All the pairs of `by`, each with the higher mean first."""
    if not comparisons:
        return
    parts, notes = [], []
    for name, comparison in comparisons.items():
        order = sorted(comparison.groups, key=lambda one: -comparison.groups[one].mean)
        pairs = tuple(comparison.pair(a, b) for at, a in enumerate(order) for b in order[at + 1 :])
        part = replace(comparison, pairs=pairs).to_frame()
        part = part.assign(effect=[pair.effect.name for pair in pairs], test=[pair.test for pair in pairs])
        parts.append(part.assign(**{within: name})[[within, *part.columns]])
        notes += [f"A test is undefined: {pair.undefined}." for pair in pairs if pair.undefined]
        notes += [note for note in comparison.notes if "share fits" not in note or "left out" in note]
    frame, (first, *_) = pd.concat(parts, ignore_index=True), comparisons.values()
    colours = lineup.model_colours if by == "model" else None
    real, effects = frame["significant"], frame["effect"].unique()
    columns = [
        *(
            lineup.source_column(frame)
            if by == "model"
            else [names("Model", frame["model"], lineup.model_colours)]
        ),
        names(capital(by), frame["a"], colours),
        names("minus", frame["b"], colours),
        _bold(numbers("Difference", frame["difference"]), real),
        intervals("95% CI", frame["ci_low"], frame["ci_high"]),
        bars(
            frame[["difference", "ci_low", "ci_high"]],
            ["#1c2430" if one else "#9aa3af" for one in real],
            zero=True,
        ),
        _p_values("p", frame["p"]),
        _bold(_p_values("Adjusted p", frame["p_adjusted"]), real),
        numbers(f"Effect ({effects[0]})" if len(effects) == 1 else "Effect", frame["effect_size"], ".2f"),
        *[names("Effect is", frame["effect"]), names("Test", frame["test"])] * (len(effects) > 1),
    ]
    scope = f" within each {within}" if len(comparisons) > 1 else ""
    caption = (
        f"Differences in {lineup.metric_name} between {by}s, by the {' or '.join(frame['test'].unique())} with "
        f"{CORRECTIONS[first.correction][0]} correction{scope}. Each interval is for one pair, not adjusted."
    )
    if omnibus := {name: one.omnibus for name, one in comparisons.items() if one.omnibus}:
        tests = (f"{name}: {test.test}, {wording.p_value(test.best_p)}" for name, test in omnibus.items())
        caption += f" A pair counts only if the test of all {by}s is significant too ({'; '.join(tests)})."
    table = Table(f"differences_{by}s", caption + basis(lineup), frame, columns)
    yield table if len(frame) <= _MOST_OPEN_ROWS else Fold(f"All {len(frame)} pairs of {by}s", [table])
    yield from (Text(note, "note") for note in dict.fromkeys(notes))


def _p_values(heading: str, values: "pd.Series[float]") -> Column:
    texts = (
        BLANK if math.isnan(p) else wording.p_value(p).removeprefix("p ").removeprefix("= ") for p in values
    )
    return Column(heading, [Cell(text) for text in texts])


def _bold(column: Column, chosen: "pd.Series[bool]") -> Column:
    cells = [replace(cell, strong=bool(one)) for cell, one in zip(column.cells, chosen, strict=True)]
    return replace(column, cells=cells)


def _smoothing(lineup: Lineup) -> Iterator[str]:
    if "accuracy_unsmoothed" in lineup.results.ranking:
        yield (
            "Smoothed scores use the whole recording, later windows too; live use has only the earlier ones. "
            "The unsmoothed scores are of the same fits."
        )


def _delays(lineup: Lineup) -> Iterator[str]:
    audit = lineup.manifest.audit.sources[0]
    for model in lineup.manifest.models:
        if contexts := [one for one in lineup.values(model, "context") if isinstance(one, int | float)]:
            delay_s = (
                margin_for(max(contexts), rate=audit.rate_hz, length=audit.window_samples) / audit.rate_hz
            )
            up_to = "up to " * (len(lineup.values(model, "context")) > 1)
            yield (
                f"{model} sees {up_to}{max(contexts):g} s of signal with each window in its middle. In live use "
                f"that delays each answer by {up_to}{delay_s:.3g} s after the window’s end."
            )
