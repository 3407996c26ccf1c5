"""The top of the page: the answer, and what must be known before using it."""

from dataclasses import dataclass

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
    return Opening(title, facts, answer_and_rest(lineup)[0], results.cautions())


def answer_and_rest(lineup: Lineup) -> tuple[list[str], list[str]]:
    """The summary has a sentence for each source first. Of too many, only the top source's is the answer."""
    sentences = lineup.results.summary()
    if len(sentences) <= _MOST_SENTENCES:
        return sentences, []
    rest = [sentences[at] for at, leader in enumerate(lineup.leaders) if leader != lineup.top]
    return [sentence for sentence in sentences if sentence not in rest], rest
