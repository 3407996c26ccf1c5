"""For whom the models work worst, and what that looks like in a recording."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from harlab.data import UNLABELLED
from harlab.report.blocks import Block, Fold, Plot, Row, Table, Text, bars, counts, grouping, names, numbers
from harlab.report.drawing import label
from harlab.report.lineup import Entry, Lineup
from harlab.report.sections.ranking import basis, score_columns
from harlab.report.timeline import timeline
from harlab.stats.wording import count
from harlab.study.comparisons import summarise

_HARDEST, _MOST_LEVEL_HEADINGS = 5, 8
_MOST_GROUPS = 8  # a column with more values, such as age in years, does not form groups


def subjects(lineup: Lineup) -> Iterator[Block]:
    top, tables = lineup.top, []
    scores = lineup.by_subject(top.source).sort_values(top.model, kind="stable")
    if len(scores) > 1:
        caption = f"The subjects with the lowest {lineup.metric_name} under {lineup.title(top)}."
        yield _scores(lineup, None, caption, scores.head(_HARDEST))
    for source, model in lineup.leaders:
        scores = lineup.by_subject(source).sort_values(model, kind="stable")
        caption = f"Each subject’s {lineup.metric_name}{lineup.on(source)}, hardest first."
        tables.append(_scores(lineup, lineup.stem("subjects", source), caption, scores))
    yield Fold("Every subject", tables)
    yield from _groups(lineup)
    yield Text(
        f"Recordings as {lineup.title(top)} labelled them. Under the signal’s outline each activity "
        "has a lane: the pale band is the reference, and the solid bar the prediction."
    )
    yield Row(list(_timelines(lineup)))


def _scores(lineup: Lineup, name: str | None, caption: str, scores: pd.DataFrame) -> Table:
    columns = [names("Subject", scores.index), *(numbers(label(one), scores[one]) for one in scores.columns)]
    for heading, values in _groupings(lineup).items():
        columns.append(names(heading, (values.get(subject, "") for subject in scores.index)))
    frame = scores.reset_index(allow_duplicates=True)
    return Table(name, caption, frame, columns, matrix=len(columns) > _MOST_LEVEL_HEADINGS)


def _groupings(lineup: Lineup) -> dict[str, dict[str, str]]:
    """The columns of the table of subjects that form groups. Others may identify people, so are not shown."""
    return {
        name: values
        for name, values in lineup.manifest.groups.items()
        if 1 < len(set(values.values())) <= min(_MOST_GROUPS, len(values) - 1)
    }


def _groups(lineup: Lineup) -> Iterator[Block]:
    scores, manifest, parts = lineup.results.final_scores, lineup.manifest, []
    scores = scores[pd.MultiIndex.from_frame(scores[["source", "model"]]).isin(lineup.leaders)]
    scores = scores[["source", "model", "subject", "fold", "repeat", lineup.metric]]
    for name, values in _groupings(lineup).items():
        own = scores.assign(grouping=name, group=scores["subject"].map(values)).dropna(subset="group")
        if len(own):
            own = own.sort_values("group", kind="stable")
            parts.append(summarise(own, ["grouping", "group", "source", "model"], manifest))
    if parts:
        frame = pd.concat(parts, ignore_index=True)
        columns = [
            grouping("By", frame["grouping"]),
            names("Group", frame["group"]),
            names("Model", map(lineup.title, map(Entry, frame["source"], frame["model"]))),
            *score_columns(lineup, frame),
            bars(frame[["mean", "ci_low", "ci_high"]], frame["model"].map(lineup.model_colours)),
            counts("Subjects", frame["subjects"]),
        ]
        caption = (
            f"Mean {lineup.metric_name} in groups of subjects, which were not tested against each other."
        )
        yield Table("groups", caption + basis(lineup), frame, columns)


def _timelines(lineup: Lineup) -> Iterator[Plot]:
    """Of the first repeat: the recording with the median accuracy, and the longest with the lowest."""
    held = next(own for key, own in lineup.results.held_out.items() if key[:2] == lineup.top)
    layout, bouts = held.layout, held.bouts()
    label, owner = layout.label[held.rows], layout.recording[held.rows]
    windows, right = (np.bincount(owner, one) for one in (label != UNLABELLED, label == held.decisions.label))
    scored = np.flatnonzero(windows)
    order = scored[np.lexsort([-windows[scored], right[scored] / windows[scored]])]
    picks = {
        "typical": ("A typical recording, with the median accuracy", order[len(order) // 2]),
        "worst": ("The worst recording", order[0]),
    }
    if len(order) == 1:
        picks = {"typical": ("The only recording", order[0])}
    for kind, (title, at) in picks.items():
        caption = (
            f"Subject {layout.subjects[at]}, recording {layout.names[at]}: {right[at]:.0f} of "
            f"{count(int(windows[at]), 'window')} right."
        )
        yield Plot(f"timeline_{kind}", title, caption, partial(timeline, lineup, layout, bouts, at))
