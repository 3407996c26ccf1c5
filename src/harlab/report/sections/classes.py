"""Which activities are recognised, and what they are mistaken for."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from harlab.report import plots
from harlab.report.blocks import (
    BLANK,
    Block,
    Cell,
    Column,
    Fold,
    Plot,
    Row,
    Table,
    Text,
    counts,
    names,
    numbers,
)
from harlab.report.drawing import label
from harlab.report.lineup import Entry, Lineup


def classes(lineup: Lineup) -> Iterator[Block]:
    yield Text(
        "These tables pool the windows of all test subjects. Precision is how often an answer was right, and "
        "recall how much of an activity was found."
    )
    yield Row(list(_of(lineup, lineup.top)))
    if others := [
        Fold(lineup.title(one), [Row(list(_of(lineup, one)))]) for one in lineup.entries if one != lineup.top
    ]:
        yield Fold("The same for the other models", others)


def _of(lineup: Lineup, entry: Entry) -> Iterator[Block]:
    frame, title = lineup.results.per_class(*entry), lineup.title(entry)
    columns = [
        names("Class", frame["class"], lineup.class_colours),
        counts("Windows", frame["windows"]),
        *(numbers(heading, frame[heading.lower()]) for heading in ("Precision", "Recall", "F1")),
    ]
    caption = f"Scores by class of {title}."
    if frame.isna().any(axis=None):
        caption += " A class that was never predicted has no precision, and one never performed no recall."
    yield Table(lineup.stem("classes", *entry), caption, frame, columns)

    matrix = lineup.results.confusion(*entry)
    shares, stem = matrix.div(matrix.sum(axis=1), axis=0), lineup.stem("confusion", *entry)
    columns = [names("Reference", matrix.index, lineup.class_colours)]
    columns += [Column(label(name), list(map(_share, shares[name]))) for name in matrix.columns]
    caption = f"Confusion matrix of {title}: predictions, as a percentage of each row."
    yield Table(stem, caption, matrix.reset_index(allow_duplicates=True), columns, matrix=True)
    if entry in lineup.leaders:
        yield Plot(stem, title, caption, partial(plots.confusion, shares), on_page=False)


def _share(share: float) -> Cell:
    if pd.isna(share):
        return Cell(BLANK)
    return Cell("·" if not share else "<1" if share < 0.01 else f"{100 * share:.0f}", shade=share)
