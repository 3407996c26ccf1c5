"""Whether what is measured from a model's answers agrees with the reference."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from harlab.report.blocks import (
    Block,
    Column,
    Fold,
    Gallery,
    Plot,
    Table,
    Text,
    counts,
    intervals,
    names,
    numbers,
)
from harlab.report.drawing import canvas
from harlab.report.lineup import Entry, Lineup, slugs
from harlab.stats import Agreement
from harlab.stats.wording import count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS = {
    "span_s": "{} (s)",
    "time_s": "Time in {} (s)",
    "bouts": "Bouts of {}",
    "mean_bout_s": "Mean bout of {} (s)",
}
_MOST_PLOTS, _MOST_OPEN_ROWS = 6, 24


def measures(lineup: Lineup) -> Iterator[Block]:
    agreements, top = lineup.results.agreements, lineup.top
    if not agreements:
        return
    frame = pd.DataFrame(_row(key, *found) for key, found in agreements.items())
    yield Text(
        "Each recording’s measures, from the predictions minus from the reference labels. The bias is the mean "
        "difference, and 95% of single differences are expected within the limits of agreement."
    )
    yield Text(_scope(lineup), "note")
    spans = frame[frame["measure"].str.startswith("span_s:")]
    if len(spans):
        columns = [*lineup.who(spans), *_columns(spans), counts("Cut", spans["cut"])]
        caption = (
            "Agreement of the spans. One that was not found is a failure, and has no difference. One that is "
            "cut, by a gap or the recording’s start or end, is included but may be too short."
        )
        yield Table("agreement-spans", caption, spans, columns)
    yield Gallery(list(_plots(lineup)))
    tables = {}
    for (source, model), own in frame.drop(spans.index).groupby(["source", "model"], sort=False):
        entry = Entry(str(source), str(model))
        caption = (
            f"Agreement of {lineup.title(entry)} with the reference. A mean bout is not found where the "
            "activity was never predicted."
        )
        tables[entry] = Table(lineup.stem("agreement", *entry), caption, own, _columns(own))
    if top in tables and len(tables[top].frame) <= _MOST_OPEN_ROWS:
        yield tables.pop(top)
    if folds := [Fold(lineup.title(entry), [tables[entry]]) for entry in lineup.entries if entry in tables]:
        yield Fold("Time and bouts in each activity, by model", folds)


def _scope(lineup: Lineup) -> str:
    manifest, measured = lineup.manifest, lineup.results.measures
    shares = (
        f"{1 - one.unlabelled_s / one.signal_s:.1%}{lineup.on(one.source)}" for one in manifest.audit.sources
    )
    text = (
        f"Only labelled time is compared. Its share of the signal is {', '.join(shares)}, and "
        f"{measured['labelled_share'].min():.1%} in the least labelled recording."
    )
    if manifest.evaluation.repeats > 1:
        text += " Only the first repeat counts, because the others are of the same recordings."
    if manifest.single_activity >= 0.5:
        text += (
            " Most recordings hold a single activity, so the time and bouts of the others are 0. That narrows "
            "the limits and raises the ICC beyond what daily life would give."
        )
    return text


def _row(key: tuple[str, str, str], one: Agreement, statuses: dict[str, int]) -> dict[str, object]:
    row: dict[str, object] = dict(zip(("source", "model", "measure"), key, strict=True))
    row |= {"recordings": sum(statuses.values()), "pairs": one.n, "subjects": one.n_subjects}
    row |= {"failures": statuses.get("failure", 0), "cut": statuses.get("cut", 0)}
    estimates = {
        "bias": (one.bias, one.bias_ci),
        "lower_limit": (one.loa[0], one.loa_ci[0]),
        "upper_limit": (one.loa[1], one.loa_ci[1]),
        "mae": (one.mae.value, one.mae.ci),
        "icc": (float("nan") if one.icc.undefined else one.icc.value, one.icc.ci),
    }
    for name, (value, (low, high)) in estimates.items():
        row |= {name: value, f"{name}_ci_low": low, f"{name}_ci_high": high}
    return row


def _columns(frame: pd.DataFrame) -> list[Column]:
    return [
        names("Measure", map(_title, frame["measure"])),
        numbers("Bias", frame["bias"], ".2f"),
        intervals("95% CI", frame["bias_ci_low"], frame["bias_ci_high"], ".2f"),
        intervals("Limits of agreement", frame["lower_limit"], frame["upper_limit"], ".2f"),
        numbers("ICC(A,1)", frame["icc"], ".2f"),
        intervals("95% CI", frame["icc_ci_low"], frame["icc_ci_high"], ".2f"),
        names(
            "Not found", (f"{a} of {b}" for a, b in zip(frame["failures"], frame["recordings"], strict=True))
        ),
    ]


def _title(measure: str) -> str:
    kind, _, name = measure.partition(":")
    return _KINDS[kind].format(name)


def _plots(lineup: Lineup) -> Iterator[Plot]:
    """Each source's best model: the spans, or with none the time in the two commonest activities."""
    windows: Counter[str] = Counter()
    for one in lineup.manifest.audit.counts:
        windows[f"time_s:{one.label}"] += one.windows
    commonest = [name for name, _ in windows.most_common(1 if lineup.several_sources else 2)]
    stems = slugs([f"span_s:{name}" for name in lineup.manifest.spans] or commonest)
    agreements = lineup.results.agreements
    keys = [(entry, name) for name in stems for entry in lineup.leaders if (*entry, name) in agreements]
    for entry, name in keys[:_MOST_PLOTS]:
        result, statuses = agreements[(*entry, name)]
        failures = (
            f", without {statuses['failure']} in which it was not found" if "failure" in statuses else ""
        )
        caption = (
            f"{_title(name)} by {lineup.title(entry)}: Bland-Altman plot of {count(result.n, 'recording')}"
            f"{failures}. Bands are the 95% intervals of the bias and the limits."
        )
        yield Plot(f"{lineup.stem('bland-altman', *entry)}_{stems[name]}", caption, partial(_draw, result))


def _draw(result: Agreement) -> "Figure":
    from harlab.report.agreement import draw_bland_altman

    figure, (axes,) = canvas(1.9, left=0.56, right=0.56)
    draw_bland_altman(axes, result, " (s)")
    return figure
