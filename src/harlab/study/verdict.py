"""A study's answer in plain sentences. No sentence names a winner that the tests do not support."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from harlab.stats import Comparison
from harlab.stats.wording import listing

if TYPE_CHECKING:
    from harlab.study.results import Results

METRICS = {"accuracy": "accuracy", "macro_f1": "macro F1"}


def verdict(results: "Results") -> list[str]:
    """A sentence for each source, one on the sources, and one on the learning curves."""
    ranking, manifest = results.ranking, results.manifest
    if ranking.empty:
        return ["No fit has finished yet."]
    sentences = []
    for source, own in ranking.groupby("source", sort=False):
        sentence = _of_models(
            own, results.model_comparisons.get(str(source)), METRICS[manifest.evaluation.metric]
        )
        sentences.append(f"On {source}, {sentence}" if len(manifest.sources) > 1 else sentence)
    best = ranking.iloc[int(ranking["mean"].argmax())]
    model, source = str(best["model"]), str(best["source"])
    if comparison := results.source_comparisons.get(model):
        sentences.append(f"With {model}, the source {source} scored highest{_against(source, comparison)}.")
    for plateau in results.plateaus:
        if (plateau.source, plateau.model) == (source, model):
            sentences.append(
                f"With {model} on {source}, "
                + (
                    f"more than {plateau.size} training subjects brought no significant gain."
                    if plateau.size < plateau.largest
                    else f"the score still rose significantly up to {plateau.size} training subjects, the most tried."
                )
            )
    return sentences


def cautions(results: "Results") -> list[str]:
    """What a reader must know before using the numbers."""
    manifest, notes = results.manifest, []
    for model, own in results.failures.groupby("model", sort=False):
        notes.append(f"models.{model}: {len(own)} of its fits failed. {own['failure'].iloc[0]}")
    if results.finished < results.planned:
        notes.append(
            f"Only {results.finished} of {results.planned} fits are done, so these results are partial."
        )
    if "accuracy_unsmoothed" in results.scores and manifest.single_activity >= 0.5:
        notes.append(
            f"{manifest.single_activity:.0%} of the recordings hold a single activity. Smoothing flatters the "
            "score on such data, as it will not in daily life: report the unsmoothed score."
        )
    counts = [
        count for count in manifest.audit.counts if count.windows and count.source == manifest.sources[0]
    ]
    performers = pd.Series([count.label for count in counts]).value_counts()
    if manifest.kind == "run" and (lone := list(performers.index[performers == 1])):
        notes.append(
            f"Only one subject performs {listing(lone)}, so no model that is tested on it has learnt it."
        )
    return notes


def _of_models(ranked: pd.DataFrame, comparison: Comparison | None, metric: str) -> str:
    best = ranked.iloc[0]
    interval = "" if math.isnan(best["ci_low"]) else f"95% CI {best['ci_low']:.3f} to {best['ci_high']:.3f}; "
    people = f"{best['subjects']} unseen {'person' if best['subjects'] == 1 else 'people'}"
    score = f"{best['mean']:.3f} ({interval}{people})"
    if comparison is None:
        return f"{best['model']} had a mean {metric} of {score}."
    return f"{best['model']} had the highest mean {metric}, {score}{_against(best['model'], comparison)}."


def _against(best: str, comparison: Comparison) -> str:
    if comparison.undefined:
        return f", but the differences cannot be tested: {comparison.undefined}"
    others = [name for name in comparison.groups if name != best]
    beaten = [
        name for name in others if (pair := comparison.pair(best, name)).significant and pair.difference > 0
    ]
    level = [name for name in others if name not in beaten]
    if not beaten:
        return f", but was not significantly better than {_either(level)}"
    return f", and was significantly better than {listing(beaten, most=12)}" + (
        f", but not {_either(level)}" if level else ""
    )


def _either(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
