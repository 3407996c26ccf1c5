"""A study's answer in plain sentences. No sentence names a winner that the tests do not support."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from harlab.stats import Comparison
from harlab.stats.wording import count

if TYPE_CHECKING:
    from harlab.study.results import Results

METRICS = {"accuracy": "accuracy", "macro_f1": "macro F1"}
_MOST_NAMED = 4


def verdict(results: "Results") -> list[str]:
    """A sentence for each source, one on the sources, and one on the learning curves."""
    ranking, manifest = results.ranking, results.manifest
    if ranking.empty:
        return [f"No fit{' of the largest training size' * bool(results.finished)} has finished yet."]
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
    where = f"{model} on {source}" if len(manifest.sources) > 1 else model
    for plateau in results.plateaus:
        if (plateau.source, plateau.model) == (source, model):
            subjects = count(plateau.size, "training subject")
            level = (
                f"more than {subjects} brought no significant gain "
                f"({plateau.gain:+.3f} with {plateau.largest})"
            )
            rising = f"the score still rose significantly up to {subjects}, the most that were tried"
            sentences.append(f"With {where}, {level if plateau.size < plateau.largest else rising}.")
    return sentences


def cautions(results: "Results") -> list[str]:
    """What a reader must know before using the numbers."""
    manifest, notes = results.manifest, []
    for model, own in results.failures.groupby("model", sort=False):
        notes.append(f"models.{model}: {len(own)} of its fits failed. {own['failure'].iloc[0]}")
    if results.finished < results.planned:
        notes.append(
            f"Only {results.finished} of {results.planned} fits are done, so these results are partial. "
            "Models are ranked on the subjects that all of them have scored."
        )
    if "accuracy_unsmoothed" in results.scores and manifest.single_activity >= 0.5:
        notes.append(
            f"{manifest.single_activity:.0%} of the recordings hold a single activity. Smoothing flatters "
            "the score on such data, as it will not in daily life: report the unsmoothed score."
        )
    counts = [
        count for count in manifest.audit.counts if count.windows and count.source == manifest.sources[0]
    ]
    performers = pd.Series([one.label for one in counts]).value_counts()
    if manifest.kind == "run" and (lone := list(performers.index[performers == 1])):
        notes.append(
            f"Only one subject performs {_named(lone, 'or')}, so no model tested on it had learnt it."
        )
    return notes


def _of_models(ranked: pd.DataFrame, comparison: Comparison | None, metric: str) -> str:
    best = ranked.iloc[0]
    interval = "" if math.isnan(best["ci_low"]) else f"95% CI {best['ci_low']:.3f} to {best['ci_high']:.3f}; "
    people = f"{best['subjects']} unseen {'person' if best['subjects'] == 1 else 'people'}"
    score = f"{best['mean']:.3f} ({interval}{people})"
    if len(ranked) == 1:
        return f"{best['model']} had a mean {metric} of {score}."
    highest = "shared the highest" if best["mean"] == ranked["mean"].iloc[1] else "had the highest"
    return f"{best['model']} {highest} mean {metric}, {score}{_against(best['model'], comparison)}."


def _against(best: str, comparison: Comparison | None) -> str:
    if comparison is None or comparison.undefined:
        reason = comparison.undefined if comparison else "too few of the fits are done"
        return f", but the differences cannot be tested: {reason}"
    pairs = [comparison.pair(best, name) for name in comparison.groups if name != best]
    beaten = [pair.b for pair in pairs if pair.significant and pair.difference > 0]
    level = [pair.b for pair in pairs if pair.b not in beaten]
    if not beaten:
        return f", but was not significantly better than {_named(level, 'or')}"
    rest = f", but not {_named(level, 'or')}" if level else ""
    return f", and was significantly better than {_named(beaten, 'and')}{rest}"


def _named(names: list[str], conjunction: str) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
