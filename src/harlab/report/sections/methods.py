"""A paragraph for a paper's methods section, which says only what this study did."""

import json
from collections.abc import Iterable, Iterator, Mapping

from pydantic import JsonValue

from harlab.models.calibration import FEWEST_STEPS, FEWEST_SUBJECTS
from harlab.report.blocks import Block, Text
from harlab.report.lineup import Lineup
from harlab.report.sections.differences import procedure
from harlab.report.sections.ranking import basis
from harlab.stats.wording import count
from harlab.study.splits import make_folds

_KINDS = {"family": "harlab’s {}", "estimator": "the estimator {}", "builder": "a Keras model from {}"}
_SPELLINGS = {name.lower(): name for name in ("Python", "JAX", "Equinox", "Optax", "NumPy", "SciPy")}
_UNSAID = (("seed", 0), ("smooth", False))


def methods(lineup: Lineup) -> Iterator[Block]:
    yield Text(methods_paragraph(lineup), "paste")


def methods_paragraph(lineup: Lineup) -> str:
    parts = (_data, _split, _models, _calibration, _scores, _tests, _measures, _software)
    return " ".join(sentence for part in parts for sentence in part(lineup))


def as_options(options: Mapping[str, JsonValue]) -> str:
    """As a study file spells them."""
    return ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in options.items())


def _data(lineup: Lineup) -> Iterator[str]:
    manifest, first = lineup.manifest, lineup.manifest.audit.sources[0]
    length, rate = first.window_samples, first.rate_hz
    yield (
        f"The recordings of {count(len(manifest.subjects), 'subject')} were brought to {rate:g} Hz and cut "
        f"into windows of {length / rate:.4g} s ({length} samples) with "
        f"{1 - first.step_samples / length:.0%} overlap. Each window took the label of most of its samples, "
        f"one of {len(manifest.classes)} classes, and none crossed a gap or a recording’s end."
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
        yield f"A model trained on {trained}, and on none of these recordings, was scored unchanged."
        return
    folds = list(make_folds(manifest.subjects, how.model_copy(update={"repeats": 1})))
    train, test = folds[0].train, folds[0].test
    splits = {
        "loso": "Each subject in turn was left out, and scored by a model trained on all the others.",
        "kfold": f"Subjects were split at random into {len(folds)} folds, each scored by a model trained "
        "on the others.",
        "holdout": f"Models were trained on {count(len(train), 'subject')} and scored on the other "
        f"{len(test)} ({', '.join(test)}).",
        "incremental": "Each subject in turn was left out, and scored by models trained on nested random "
        f"sets of {_and(sorted({len(fold.train) for fold in folds}))} of the others.",
    }
    yield splits[how.split]
    if how.repeats > 1:
        drawn = "training sets and seeds" if how.split == "incremental" else "seeds on the same split"
        yield f"This was done {how.repeats} times, with new {drawn}."
    yield "All models had the same splits, and learnt nothing from their test subjects."


def _models(lineup: Lineup) -> Iterator[str]:
    for name, table in lineup.manifest.models.items():
        options = {key: value for key, value in table.items() if (key, value) not in _UNSAID}
        kind = next(words.format(options.pop(key)) for key, words in _KINDS.items() if key in options)
        search, budget, folds = (options.pop(key, None) for key in ("search", "budget", "inner_folds"))
        yield f"The model {name} was {kind} ({as_options(options)})."
        if isinstance(search, dict):
            among = f"at most {budget} random" if budget else "all"
            yield (
                f"Each of its fits chose among {among} combinations of {as_options(search)} by "
                f"{lineup.metric_name} on up to {folds} inner folds of its training subjects."
            )
    if _having(lineup, "smooth"):
        yield (
            "Smoothing decoded each stretch of windows by the forward-backward algorithm, with transitions, "
            "and how recordings begin and end, learnt from the training subjects; unsmoothed scores are "
            "given too."
        )


def _calibration(lineup: Lineup) -> Iterator[str]:
    models = lineup.manifest.models
    if calibrated := [name for name in _having(lineup, "calibrate") if "family" in models[name]]:
        yield (
            f"In fits with at least {FEWEST_SUBJECTS} training subjects and {FEWEST_STEPS} steps, the "
            f"probabilities of {_and(calibrated)} were calibrated by temperature scaling on subjects that "
            "the first part of training had left out."
        )
    if others := [name for name in models if name not in calibrated]:
        yield f"harlab did not calibrate {_and(others)}."


def _scores(lineup: Lineup) -> Iterator[str]:
    averaged = ", and averaged over repeats" * (lineup.manifest.evaluation.repeats > 1)
    intervals = ", with 95% t intervals" * bool(lineup.results.ranking["ci_low"].notna().any())
    yield (
        "Accuracy and macro F1, the mean F1 of the classes that the subject performed, were computed for "
        f"each test subject{averaged}. The main score was mean {lineup.metric_name}{intervals}."
        + basis(lineup)
    )


def _tests(lineup: Lineup) -> Iterator[str]:
    results = lineup.results
    families = {
        ("Models", "source"): results.model_comparisons,
        ("Sources", "model"): results.source_comparisons,
    }
    for (compared, within), family in families.items():
        if not all(one.undefined for one in family.values()):
            yield f"{compared} were compared by {procedure(family, within)}, two-sided at a level of 0.05."
    if results.plateaus:
        yield "Each training size was tested against all larger ones, with Holm correction."


def _measures(lineup: Lineup) -> Iterator[str]:
    if lineup.results.agreements:
        for name, (first, last) in lineup.manifest.spans.items():
            yield f"The span {name} ran from the first start of {first} to the last end of {last}."
        yield (
            "Each recording’s measures were compared with the reference over labelled time, by ICC(A,1) and "
            "by a Bland-Altman analysis that allows for repeated recordings and weighs subjects equally."
        )


def _software(lineup: Lineup) -> Iterator[str]:
    results, versions = lineup.results, dict(lineup.manifest.versions)
    harlab = versions.pop("harlab")
    libraries = _and(f"{_SPELLINGS.get(name, name)} {version}" for name, version in versions.items())
    yield f"The study used harlab {harlab} with {libraries}, and the seed {lineup.manifest.evaluation.seed}."
    if results.finished:
        hardware = ("a CPU" if name == "cpu" else name for name in results.fits["hardware"].unique())
        yield f"Models ran on {_and(hardware)} in {_and(results.fits['precision'].unique())} precision."
    if results.finished < results.planned:
        yield f"Only {results.finished} of the {results.planned} planned fits were completed."


def _having(lineup: Lineup, key: str) -> list[str]:
    return [name for name in lineup.manifest.models if any(lineup.values(name, key))]


def _and(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last
