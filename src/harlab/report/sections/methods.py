"""A paragraph for a paper's methods section, which says only what this study did."""

import json
from collections.abc import Iterable, Iterator, Mapping

from pydantic import JsonValue

from harlab.report.blocks import Block, Text
from harlab.report.lineup import Lineup
from harlab.report.sections.ranking import basis
from harlab.stats.multiplicity import CORRECTIONS
from harlab.stats.wording import count
from harlab.study.splits import make_folds

_KINDS = {"family": "harlab’s {}", "estimator": "the estimator {}", "builder": "a Keras model from {}"}
_LIBRARIES = {
    "jax": "JAX",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "python": "Python",
    "equinox": "Equinox",
    "optax": "Optax",
}


def methods(lineup: Lineup) -> Iterator[Block]:
    yield Text(methods_paragraph(lineup), "paste")


def methods_paragraph(lineup: Lineup) -> str:
    parts = (_data, _split, _models, _scores, _tests, _calibration, _measures, _software)
    return " ".join(sentence for part in parts for sentence in part(lineup))


def as_options(options: Mapping[str, JsonValue]) -> str:
    """As a study file spells them."""
    return ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in options.items())


def _and(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def _data(lineup: Lineup) -> Iterator[str]:
    manifest, first = lineup.manifest, lineup.manifest.audit.sources[0]
    yield (
        f"The recordings of {count(len(manifest.subjects), 'subject')} were brought to {first.rate_hz:g} Hz and "
        f"cut into windows of {first.window_samples / first.rate_hz:.4g} s ({first.window_samples} samples) with "
        f"{1 - first.step_samples / first.window_samples:.0%} overlap. Each window took the label of most of its "
        f"samples, one of {len(manifest.classes)} classes, and none crossed a gap or a recording’s end."
    )
    sizes = (
        f"{one.windows:,} labelled windows of {count(len(one.channels), 'channel')}{lineup.on(one.source)}"
        for one in manifest.audit.sources
    )
    yield f"This gave {_and(sizes)}."


def _split(lineup: Lineup) -> Iterator[str]:
    manifest, how = lineup.manifest, lineup.manifest.evaluation
    if manifest.kind == "evaluate":
        trained = count(int(lineup.results.fits["train_subjects"].max()), "subject")
        yield f"A model that had been trained on {trained}, and on none of these recordings, was scored unchanged."
        return
    folds = list(make_folds(manifest.subjects, how.model_copy(update={"repeats": 1})))
    splits = {
        "loso": "Each subject in turn was left out, and scored by a model trained on all the others",
        "kfold": f"Subjects were split at random into {len(folds)} folds, each scored by a model trained on the others",
        "holdout": f"Models were trained on {count(len(folds[0].train), 'subject')} and scored on the other "
        f"{len(folds[0].test)} ({', '.join(folds[0].test)})",
        "incremental": "Each subject in turn was left out, and scored by models trained on nested random sets of "
        f"{_and(sorted({len(fold.train) for fold in folds}))} of the others",
    }
    repeats = f", {how.repeats} times with different seeds" if how.repeats > 1 else ""
    yield f"{splits[how.split]}{repeats}. All models had the same splits, and learnt nothing from their test subjects."


def _models(lineup: Lineup) -> Iterator[str]:
    for name, table in lineup.manifest.models.items():
        options = dict(table)
        kind = next(words.format(options.pop(key)) for key, words in _KINDS.items() if key in options)
        search, budget, folds = (options.pop(key, None) for key in ("search", "budget", "inner_folds"))
        options = {
            key: value
            for key, value in options.items()
            if (key, value) not in (("seed", 0), ("smooth", False))
        }
        yield f"The model {name} was {kind}{f' ({as_options(options)})' * bool(options)}."
        if isinstance(search, dict):
            among = f"at most {budget} random" if budget else "all"
            yield (
                f"Each of its fits chose among {among} combinations of {as_options(search)} by {lineup.metric_name} "
                f"on up to {folds} inner folds of its training subjects."
            )
    if _having(lineup, "smooth"):
        yield (
            "Smoothing decoded each stretch of windows by the forward-backward algorithm, with transitions learnt "
            "from the training subjects; unsmoothed scores are given too."
        )


def _scores(lineup: Lineup) -> Iterator[str]:
    averaged = ", and averaged over repeats" * (lineup.manifest.evaluation.repeats > 1)
    yield (
        f"Accuracy and macro F1, the mean F1 of the classes that the subject performed, were computed for each "
        f"test subject{averaged}. The main score was mean {lineup.metric_name}, with 95% t intervals."
    )
    if basis(lineup):
        yield basis(lineup).strip()


def _tests(lineup: Lineup) -> Iterator[str]:
    results = lineup.results
    families = {"Models": results.model_comparisons, "Sources": results.source_comparisons}
    for subject, family in families.items():
        if tested := [one for one in family.values() if not one.undefined]:
            tests = dict.fromkeys(pair.test for one in tested for pair in one.pairs if not pair.undefined)
            chosen = ", as the Shapiro-Wilk test of the differences decided," * (
                tested[0].method == "normality"
            )
            omnibus = next((f" after the {one.omnibus.test}" for one in tested if one.omnibus), "")
            scope = f" within each {'source' if subject == 'Models' else 'model'}" * (len(family) > 1)
            yield (
                f"{subject} were compared in pairs by the two-sided {' or the '.join(tests)}{chosen}{omnibus} with "
                f"{CORRECTIONS[tested[0].correction][0]} correction{scope}, at a level of 0.05."
            )
    if results.plateaus:
        yield "Each training size was tested against all larger ones, with Holm correction."


def _calibration(lineup: Lineup) -> Iterator[str]:
    calibrated = [name for name in _having(lineup, "calibrate") if "family" in lineup.manifest.models[name]]
    if calibrated:
        yield (
            f"The probabilities of {_and(calibrated)} were calibrated by temperature scaling, on training subjects "
            "held back for the first part of training, where there were enough."
        )
    if others := [name for name in lineup.manifest.models if name not in calibrated]:
        yield f"No calibration was applied to {_and(others)}."


def _measures(lineup: Lineup) -> Iterator[str]:
    if lineup.results.agreements:
        spans = lineup.manifest.spans.items()
        yield from (
            f"The span {name} ran from the first start of {a} to the last end of {b}."
            for name, (a, b) in spans
        )
        yield (
            "Measures of each recording were compared with the reference over labelled time, by Bland-Altman "
            "analysis that allows for several recordings of a subject and weighs subjects equally, and by ICC(A,1)."
        )


def _software(lineup: Lineup) -> Iterator[str]:
    results, versions = lineup.results, dict(lineup.manifest.versions)
    harlab = versions.pop("harlab")
    libraries = _and(f"{_LIBRARIES.get(name, name)} {version}" for name, version in versions.items())
    yield f"The study used harlab {harlab} with {libraries}, and the seed {lineup.manifest.evaluation.seed}."
    if results.finished:
        hardware = (name.replace("cpu", "a CPU") for name in results.fits["hardware"].unique())
        yield f"Models ran on {_and(hardware)} in {_and(results.fits['precision'].unique())} precision."
    if results.finished < results.planned:
        yield f"Only {results.finished} of the {results.planned} planned fits were completed."


def _having(lineup: Lineup, key: str) -> list[str]:
    return [name for name in lineup.manifest.models if any(lineup.values(name, key))]
