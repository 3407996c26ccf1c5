"""The top of the page: the answer, and what must be known before using it."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from harlab.report.lineup import Lineup
from harlab.stats.wording import count

_MOST_SENTENCES = 3
_SPLITS = {
    "loso": "leave one subject out",
    "kfold": "folds of subjects",
    "holdout": "held-out subjects",
    "incremental": "growing training sets",
}


@dataclass(frozen=True)
class Opening:
    title: str
    facts: list[str]
    answer: list[str]
    cautions: list[str]


def opening_of(lineup: Lineup) -> Opening:
    manifest, results = lineup.manifest, lineup.results
    title = count(len(manifest.models), "model")
    title += f" and {len(manifest.sources)} sources" if lineup.several_sources else ""
    title += ", tested on unseen people"
    split = _SPLITS[manifest.evaluation.split]
    if manifest.kind == "evaluate":
        title, split = f"{next(iter(manifest.models))}, tested on a new cohort", "a finished model"
    facts = [
        count(len(manifest.subjects), "subject"),
        f"{len(manifest.classes)} classes",
        f"{results.layouts[manifest.sources[0]].length_s:.3g} s windows",
        split,
        *[count(results.finished, "fit")] * (manifest.kind == "run"),
    ]
    answer = [*answer_and_rest(lineup)[0], *_details(lineup)][:_MOST_SENTENCES]
    return Opening(title, facts, answer, results.cautions())


def answer_and_rest(lineup: Lineup) -> tuple[list[str], list[str]]:
    """The summary has a sentence for each source first. Of too many, only the top source's is the answer."""
    sentences = lineup.results.summary()
    if len(sentences) <= _MOST_SENTENCES:
        return sentences, []
    rest = [sentences[at] for at, leader in enumerate(lineup.leaders) if leader != lineup.top]
    return [sentence for sentence in sentences if sentence not in rest], rest


def _details(lineup: Lineup) -> Iterator[str]:
    """What the top mean hides, for an answer that has room."""
    if not lineup.entries:
        return
    top, title = lineup.top, lineup.title(lineup.top)
    unsmoothed = lineup.results.ranking.iloc[lineup.entries.index(top)].get(f"{lineup.metric}_unsmoothed")
    if pd.notna(unsmoothed):
        yield f"Without smoothing, {title} scored {unsmoothed:.3f}."
    scores, by_class = lineup.by_subject(top.source)[top.model].dropna(), lineup.results.per_class(*top)
    if scores.min() < scores.max():
        weakest = by_class.iloc[int(by_class["f1"].argmin())]
        yield (
            f"From person to person, {title} scored {scores.min():.3f} to {scores.max():.3f}, and its "
            f"weakest class was {weakest['class']} (F1 {weakest['f1']:.3f})."
        )
