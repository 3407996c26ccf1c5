"""Which model scored best, and which differences are real."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from harlab.models.context import margin_for
from harlab.report import plots
from harlab.report.blocks import (
    Block,
    Column,
    Plot,
    Row,
    Table,
    Text,
    bars,
    counts,
    intervals,
    numbers,
)
from harlab.report.lineup import Lineup, capital
from harlab.report.sections.opening import answer_and_rest
from harlab.study.verdict import METRICS

_BESIDE = {"median": "Median"} | {name: capital(words) for name, words in METRICS.items()}
_BESIDE |= {f"{name}_unsmoothed": f"Unsmoothed {words}" for name, words in METRICS.items()}


def ranking(lineup: Lineup) -> Iterator[Block]:
    frame = lineup.results.ranking
    colours = frame["model"].map(lineup.model_colours)
    columns = [
        *lineup.who(frame),
        *score_columns(lineup, frame),
        bars(frame[["mean", "ci_low", "ci_high"]], colours),
        *other_scores(frame),
        counts("Subjects", frame["subjects"]),
    ]
    caption = f"Mean {lineup.metric_name} over test subjects, highest first.{basis(lineup)}"
    yield Table("ranking", caption, frame, columns)
    if rest := answer_and_rest(lineup)[1]:
        yield Text(" ".join(rest))
    for note in (*_smoothing(lineup), *_delays(lineup)):
        yield Text(note, "note")
    yield Row(
        [
            Plot(
                lineup.stem("scores", source),
                f"Each subject’s {lineup.metric_name}{lineup.on(source)}",
                "A grey line joins one subject’s scores. A diamond is a mean, with its 95% interval.",
                partial(plots.paired_scores, lineup, source),
            )
            for source, _ in lineup.leaders
        ]
    )


def score_columns(lineup: Lineup, frame: pd.DataFrame) -> list[Column]:
    """The mean and interval of a frame that is shaped like the ranking."""
    mean = numbers(capital(lineup.metric_name), frame["mean"])
    return [mean, intervals("95% CI", frame["ci_low"], frame["ci_high"])]


def other_scores(frame: pd.DataFrame) -> list[Column]:
    """What stands beside the mean: the median, the other metric, and any unsmoothed scores."""
    return [numbers(heading, frame[name]) for name, heading in _BESIDE.items() if name in frame]


def basis(lineup: Lineup) -> str:
    """What intervals and tests rest on, where that is not simply the subjects. Starts with a space."""
    how = lineup.manifest.evaluation
    bases = {
        "kfold": " A fold’s subjects share one fit, so intervals and tests are of the fold means.",
        "holdout": " The test subjects share their fits, so intervals and tests treat both as random."
        if how.repeats > 1
        else " One fit cannot tell a good model from a lucky one, so there are no intervals or tests.",
        "incremental": " Scores are of the largest training size.",
    }
    return bases.get(how.split, "")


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
            margin = margin_for(max(contexts), rate=audit.rate_hz, length=audit.window_samples)
            up_to = "up to " * (len(lineup.values(model, "context")) > 1)
            yield (
                f"{model} sees {up_to}{max(contexts):g} s of signal with the window in its middle. In live "
                f"use that delays each answer by {up_to}{margin / audit.rate_hz:.3g} s."
            )
