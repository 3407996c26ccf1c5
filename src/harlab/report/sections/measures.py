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
    Plot,
    Row,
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
_MOST_PLOTS = 6


def measures(lineup: Lineup) -> Iterator[Block]:
    agreements, top = lineup.results.agreements, lineup.top
    if not agreements:
        return
    keys = sorted(agreements, key=lambda key: lineup.entries.index(Entry(*key[:2])))
    frame = pd.DataFrame(_row(key, *agreements[key]) for key in keys)
    yield Text(
        "Each recording was measured from the predictions and from the reference labels. The bias is the "
        "mean of predicted minus reference, and 95% of single differences are expected within the limits."
    )
    yield Text(_scope(lineup), "note")
    spans = frame[frame["measure"].str.startswith("span_s:")]
    if len(spans):
        columns = [*lineup.who(spans), *_columns(spans), counts("Cut", spans["cut"])]
        caption = (
            "Agreement of the spans. One that was not found is a failure, and has no difference. One that "
            "a gap or the recording’s edge cuts, in the prediction or the reference, is included."
        )
        yield Table("agreement-spans", caption, spans, columns)
    subject = "the spans" if lineup.manifest.spans else "the time in the two commonest activities"
    model = "each source’s best model" if lineup.several_sources else "the best model"
    found = list(_plots(lineup))
    some = f" (the first {_MOST_PLOTS} of {len(found)})" * (len(found) > _MOST_PLOTS)
    yield Text(f"Bland-Altman plots of {subject}, by {model}{some}. Bands are 95% intervals.")
    yield Row(found[:_MOST_PLOTS])
    tables = {}
    for key, own in frame.drop(spans.index).groupby(["source", "model"], sort=False):
        entry = Entry(*map(str, key))
        caption = (
            f"Agreement of {lineup.title(entry)} with the reference. A mean bout is not found where the "
            "activity was never predicted."
        )
        tables[entry] = Table(lineup.stem("agreement", *entry), caption, own, _columns(own))
    if top in tables:
        yield tables.pop(top)
    if folds := [Fold(lineup.title(entry), [tables[entry]]) for entry in tables]:
        yield Fold("The same for the other models", folds)


def _scope(lineup: Lineup) -> str:
    manifest, measured = lineup.manifest, lineup.results.measures
    shares = sorted(1 - one.unlabelled_s / one.signal_s for one in manifest.audit.sources)
    share = " to ".join(dict.fromkeys(f"{end:.1%}" for end in (shares[0], shares[-1])))
    text = (
        f"Only labelled time is compared: {share} of the signal, and "
        f"{measured['labelled_share'].min():.1%} of the least labelled recording."
    )
    if manifest.evaluation.repeats > 1:
        text += " Only the first repeat counts, because the others are of the same recordings."
    if manifest.single_activity >= 0.5:
        text += (
            " Most recordings hold one activity, so the time and bouts of the others are 0. That can "
            "give narrower limits and a higher ICC than daily life would."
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
        counts("Recordings", frame["recordings"]),
        counts("Not found", frame["failures"]),
    ]


def _title(measure: str) -> str:
    kind, _, name = measure.partition(":")
    return _KINDS[kind].format(name)


def _plots(lineup: Lineup) -> Iterator[Plot]:
    """Each source's best model: the spans, or with none the time in the two commonest activities."""
    windows: Counter[str] = Counter()
    for one in lineup.manifest.audit.counts:
        windows[one.label] += one.windows
    commonest = [name for name, _ in windows.most_common(2)]
    kind, chosen = ("span_s", list(lineup.manifest.spans)) if lineup.manifest.spans else ("time_s", commonest)
    stems = {f"{kind}:{name}": slug for name, slug in slugs(chosen).items()}
    agreements = lineup.results.agreements
    keys = [(entry, name) for name in stems for entry in lineup.leaders if (*entry, name) in agreements]
    for entry, name in keys:
        result, statuses = agreements[(*entry, name)]
        failures = (
            f", without {statuses['failure']} in which it was not found" if "failure" in statuses else ""
        )
        title, caption = (
            f"{_title(name)}, by {lineup.title(entry)}",
            f"{count(result.n, 'recording')}{failures}.",
        )
        yield Plot(
            f"{lineup.stem('bland-altman', *entry)}_{stems[name]}", title, caption, partial(_draw, result)
        )


def _draw(result: Agreement) -> "Figure":
    from harlab.report.agreement import draw_bland_altman

    figure, (axes,) = canvas(1.9, left=0.56, right=0.66)
    draw_bland_altman(axes, result, " (s)")
    return figure
