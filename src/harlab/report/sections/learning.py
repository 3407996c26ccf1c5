"""How the models learnt: from how many subjects, with which searched options, and how sure they are."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import pandas as pd

from harlab.report import plots
from harlab.report.blocks import Block, Fold, Plot, Row, Table, Text, counts, numbers, prose
from harlab.report.lineup import Lineup
from harlab.report.sections.methods import as_options
from harlab.report.sections.ranking import other_scores, score_columns
from harlab.stats.wording import listing

_FEWEST_IN_A_BIN = 10


def curves(lineup: Lineup) -> Iterator[Block]:
    frame = lineup.results.learning_curve
    if frame.empty:
        return
    yield Row(
        [
            Plot(
                lineup.stem("learning-curve", str(source)),
                f"Mean {lineup.metric_name}{lineup.on(str(source))} by training size",
                "Bands are 95% intervals. A ring marks the size past which more brought no significant gain.",
                partial(plots.learning_curves, lineup, own),
            )
            for source, own in frame.groupby("source", sort=False)
        ]
    )
    if plateaus := lineup.results.plateaus:
        levels = pd.DataFrame(map(asdict, plateaus))
        findings = (
            f"No significant gain past {one.size}" if one.size < one.largest else "Still rising"
            for one in plateaus
        )
        columns = [
            *lineup.who(levels),
            prose("Training subjects", findings),
            counts("Most tried", levels["largest"]),
            numbers("Their gain", levels["gain"]),
        ]
        caption = (
            "The smallest training size that no larger one beat significantly, with Holm correction over the "
            "larger sizes. With few test subjects, a real gain can go undetected."
        )
        yield Table("plateaus", caption, levels, columns)
    frame = frame.sort_values(["source", "model", "size"], ignore_index=True)
    columns = [*lineup.who(frame), counts("Training subjects", frame["size"]), *score_columns(lineup, frame)]
    columns += [*other_scores(frame), counts("Test subjects", frame["subjects"])]
    caption = f"Mean {lineup.metric_name} by the number of training subjects."
    yield Fold("The curves in numbers", [Table("learning-curve", caption, frame, columns)])


def choices(lineup: Lineup) -> Iterator[Block]:
    fits = lineup.results.choices
    if fits.empty:
        return
    yield Text(
        "Each fit chose its options on folds of its own training subjects. The inner score was picked as the "
        "highest, so it is optimistic: report the ranking’s. The choice of each fold is in choices.csv."
    )
    frame = fits.groupby(["source", "model", "chosen"], as_index=False).agg(
        fits=("fold", "size"), inner_score=("inner_score", "mean")
    )
    frame = frame.sort_values(["source", "model", "fits"], ascending=[True, True, False], ignore_index=True)
    columns = [
        *lineup.who(frame),
        prose("Choice", (as_options(json.loads(chosen)) for chosen in frame["chosen"])),
        counts("Fits", frame["fits"]),
        numbers(f"Inner {lineup.metric_name}", frame["inner_score"]),
    ]
    yield Table("choices", "How often the search chose each set of options.", frame, columns)


def calibration(lineup: Lineup) -> Iterator[Block]:
    results, source = lineup.results, lineup.top.source
    errors = [(*entry, results.calibration_error(*entry)) for entry in lineup.entries]
    frame = pd.DataFrame(errors, columns=["source", "model", "calibration_error"])
    known = frame["calibration_error"].notna()
    if not known.any():
        return
    yield Text(
        "Of a calibrated model’s answers with a confidence of 0.8, four in five are right. The calibration "
        "error is the mean gap between confidence and accuracy, over ten bins of the pooled test windows."
    )
    caption = "Expected calibration error; lower is better."
    if not known.all():
        caption += f" No probabilities came from {listing(list(frame['model'][~known].unique()))}."
    columns = [*lineup.who(frame), numbers("Calibration error", frame["calibration_error"])]
    blocks: list[Block] = [Table("calibration", caption, frame, columns)]
    models = frame["model"][known & (frame["source"] == source)]
    if bins := {
        one: results.calibration(source, one).query(f"windows >= {_FEWEST_IN_A_BIN}") for one in models
    }:
        caption = (
            "Below the dashed line a model is too sure. Larger marks hold more windows, and bins of "
            f"under {_FEWEST_IN_A_BIN} are not drawn."
        )
        title, draw = (
            f"Accuracy against confidence{lineup.on(source)}",
            partial(plots.reliability, lineup, bins),
        )
        blocks.append(Plot(lineup.stem("calibration", source), title, caption, draw))
    yield Row(blocks)
