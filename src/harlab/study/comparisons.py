"""Which differences between a study's scores are real."""

from dataclasses import dataclass

import pandas as pd

from harlab.errors import DataError
from harlab.stats import Comparison, adjust, compare
from harlab.study.manifest import Manifest

_ALPHA = 0.05


def compare_scores(scores: pd.DataFrame, by: str, manifest: Manifest, value: str | None = None) -> Comparison:
    """The groups of `by`, paired by subject. A fit that scored several subjects counts its luck once."""
    how = manifest.evaluation
    shared = manifest.kind == "run" and how.split in ("kfold", "holdout")
    table = pd.DataFrame(
        {name: pd.Categorical(scores[name], scores[name].unique()) for name in (by, "subject")}
    )
    table["fit"] = scores.groupby(["fold", "repeat"]).ngroup().to_numpy()
    table[value or how.metric] = scores[value or how.metric].to_numpy()
    fit = "fit" if shared else None
    return compare(
        table, value=value or how.metric, by=by, subject="subject", method=how.method, fit=fit, paired=True
    )


def compare_within(scores: pd.DataFrame, within: str, by: str, manifest: Manifest) -> dict[str, Comparison]:
    """One family of tests for each value of `within`. An unfinished run may not yet allow one."""
    comparisons = {}
    for name, own in scores.groupby(within, sort=False):
        try:
            if own[by].nunique() > 1:
                comparisons[str(name)] = compare_scores(own, by, manifest)
        except DataError:
            continue
    return comparisons


def summarise(scores: pd.DataFrame, keys: list[str], manifest: Manifest) -> pd.DataFrame:
    """For each group, the study's metric over subjects, whose repeats are averaged first."""
    metric, rows = manifest.evaluation.metric, []
    others = [name for name in scores.columns if name.startswith(("accuracy", "macro_f1"))]
    for names, own in scores.groupby(keys, sort=False):
        means = own.groupby("subject")[others].mean()
        try:
            (group,) = compare_scores(own, "model", manifest).groups.values()
            centre, (low, high) = group.mean, group.ci
        except DataError:
            centre, low, high = means[metric].mean(), float("nan"), float("nan")
        summary = {
            "mean": centre,
            "ci_low": max(low, 0),
            "ci_high": min(high, 1),
            "median": means[metric].median(),
        }
        rows.append(
            dict(zip(keys, names, strict=True))
            | {"subjects": len(means)}
            | summary
            | means.mean().drop(metric).to_dict()
        )
    return pd.DataFrame(
        rows, columns=None if rows else [*keys, "subjects", "mean", "ci_low", "ci_high", "median"]
    )


@dataclass(frozen=True)
class Plateau:
    """No larger training set that was tried scored significantly higher than `size` subjects did."""

    source: str
    model: str
    size: int
    largest: int  # where `size` is the largest, the curve had not levelled off
    gain: float  # of the largest over `size`; with few test subjects it can be large, and yet not significant


def plateaus(scores: pd.DataFrame, manifest: Manifest) -> list[Plateau]:
    """Each size is tested against all larger ones, with Holm's correction over those."""
    found = []
    for source, own in scores.sort_values("size", kind="stable").groupby("source"):
        for model, comparison in compare_within(own, "model", "size", manifest).items():
            sizes = list(comparison.groups)
            for at, size in enumerate(sizes):
                gains = [comparison.pair(larger, size) for larger in sizes[at + 1 :]]
                adjusted = adjust([gain.p for gain in gains], "holm").p_adjusted if gains else ()
                if not any(
                    p < _ALPHA and gain.difference > 0 for gain, p in zip(gains, adjusted, strict=True)
                ):
                    gain = comparison.groups[sizes[-1]].mean - comparison.groups[size].mean
                    found.append(Plateau(str(source), model, int(size), int(sizes[-1]), gain))
                    break
    return sorted(
        found, key=lambda one: (manifest.sources.index(one.source), list(manifest.models).index(one.model))
    )
