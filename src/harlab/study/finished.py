"""Finished models: train one on all of a study's subjects, or score one on a new cohort."""

import datetime
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from harlab.data import UNLABELLED, Windows, load_cohort
from harlab.errors import DataError, OptionError
from harlab.models.compiling import hardware
from harlab.models.model import Model, Origin
from harlab.models.recipe import FAMILIES, Recipe
from harlab.models.signature import Signature
from harlab.models.training import Fit
from harlab.study import store
from harlab.study.choices import Candidate
from harlab.study.layout import Layout
from harlab.study.learning import Learnt, Material
from harlab.study.manifest import Manifest, spans_among
from harlab.study.outputs import clear_tables, write_tables
from harlab.study.plan import PRECISION, data_key, digest, labelled_subjects, make_setting
from harlab.study.results import Results
from harlab.study.watcher import Watcher
from harlab.study.scoring import score
from harlab.study.spec import Evaluation, ModelTable, Study
from harlab.tables import fold


def train_model(study: Study, name: str, source: str | None, *, title: str, watcher: Watcher) -> Model:
    table = study.models.get(name) or (
        ModelTable.model_validate({"family": name}) if name in FAMILIES else None
    )
    if table is None:
        raise OptionError(
            f"The study has no model {name!r}. Choose from {', '.join(dict.fromkeys([*study.models, *FAMILIES]))}."
        )
    if table.family is None:
        raise OptionError(
            f"models.{name} is your own code, and a model file holds none. Train one of {', '.join(FAMILIES)}."
        )
    if source not in study.sources and (len(study.sources) > 1 or source not in (None, "all")):
        raise OptionError(f"Choose a source with --source: {', '.join(study.sources) or 'all'}.")
    sources = {source: study.sources[source]} if source in study.sources else study.sources
    study = study.model_copy(update={"models": {name: table}, "sources": sources})
    cohort = load_cohort(study)
    for note in cohort.audit.notes:
        watcher.note(note)
    setting, windows = make_setting(study, cohort), cohort.windows()
    spans = spans_among(study.measures.spans, cohort.classes)
    material, search = Material(windows, setting.subjects, {}), setting.models[name]
    fit = Fit(tuple(range(len(setting.subjects))), study.evaluation.seed)
    watcher.begin(0, 1 + search.inner_fits(len(fit.subjects)))
    with threadpool_limits(1):
        candidate, inner_score = search.choose(material, fit, watcher.advance)
        (learnt,) = material.learn(candidate, [fit], watcher.advance)
    if candidate.searched:
        watcher.note(
            f"The search chose {candidate.searched}, with an inner {search.metric} of {inner_score:.3f}."
        )
    assert learnt.network is not None and isinstance(candidate.learner, Recipe)
    units = {channel.name: channel.unit for stream in cohort.audit.streams for channel in stream.channels}
    signature = Signature(
        classes=tuple(windows.classes[at] for at in learnt.classes),
        channels=windows.channels,
        units=tuple(_unit(channel, units) for channel in windows.channels),
        rate=windows.rate,
        length=windows.length,
        step=windows.step,
        margin=material.margin(candidate),
        smoothing=learnt.smoothing,
        spans=spans,
        reading=study.data.options,
    )
    origin = Origin(
        harlab=version("harlab"),
        date=datetime.date.today().isoformat(),
        study=title,
        model=name,
        source=cohort.sources[0],
        subjects=len(setting.subjects),
        windows=int(np.sum(windows.label != UNLABELLED)),
        seed=study.evaluation.seed,
        hardware=hardware(),
        precision=PRECISION,
        fingerprints=tuple(
            sorted({one for recording in windows.recordings for one in recording.fingerprints})
        ),
    )
    return Model(learnt.network, signature, candidate.learner, origin)


def _unit(channel: str, as_read: dict[str, str]) -> str:
    bare = channel.rpartition(".")[2]
    # Whole acceleration may have been added up from its two parts.
    names = (
        channel,
        bare,
        channel.replace("acc_", "linacc_"),
        bare.replace("acc_", "linacc_"),
        bare.replace("linacc_", "acc_"),
    )
    return next((as_read[name] for name in names if name in as_read), "")


def evaluate_model(model: Model, study: Study, folder: Path, *, watcher: Watcher) -> Results:
    store.check_ours(folder)
    began, expects, origin = time.perf_counter(), model.signature, model.origin
    cohort = load_cohort(
        study, channels=expects.channels, rate=expects.rate, length=expects.length, step=expects.step
    )
    trained = set(origin.fingerprints)
    if seen := [one for one in cohort.windows().recordings if not trained.isdisjoint(one.fingerprints)]:
        raise DataError(
            f"The model was trained on {len(seen)} of these recordings, such as {seen[0].files[0]}, so its score "
            f"would mean nothing. Under [data], leave their subjects out: exclude = {sorted({one.subject for one in seen})}."
        )
    windows, outputs, notes = _with_classes_of(expects, cohort.windows())
    audit = cohort.audit.model_copy(update={"notes": (*notes, *cohort.audit.notes)})
    source = cohort.sources[0]
    cohort = replace(cohort, by_source={source: windows}, audit=audit)
    for note in audit.notes:
        watcher.note(note)
    subjects = labelled_subjects(windows)
    material = Material(windows, subjects, {})
    learnt = Learnt(outputs, material.reader(model.network, expects.margin), smoothing=expects.smoothing)
    everyone = tuple(range(len(subjects)))
    scores, answers = score(learnt, material, everyone)
    context = expects.span / expects.rate if expects.margin else None
    candidate = Candidate(learner=model.recipe, context=context, smooth=bool(expects.smoothing), searched={})
    manifest = Manifest.of(
        cohort,
        kind="evaluate",
        evaluation=Evaluation(metric=study.evaluation.metric, seed=origin.seed),
        models={origin.model: candidate.options()},
        subjects=subjects,
        spans=expects.spans | study.measures.spans,
    )
    key = digest(data_key(windows), answers.decisions.confidence, answers.decisions.label)
    task = store.Task(
        key,
        source,
        origin.model,
        "cohort",
        0,
        origin.subjects,
        True,
        tuple(range(origin.subjects)),
        everyone,
        origin.seed,
    )
    with store.writing(folder) as stored:
        stored.begin(manifest, {source: Layout.of(windows)}, [task])
        clear_tables(folder)
        stored.add(
            [store.Done(key, scores, answers, {}, np.nan, time.perf_counter() - began, hardware(), PRECISION)]
        )
        results = Results(folder)
        write_tables(results)
    return results


def _with_classes_of(model: Signature, windows: Windows) -> tuple[Windows, np.ndarray, list[str]]:
    """The windows with the model's classes added to their own, and where each of its outputs lies among those."""
    names = {fold(name): name for name in windows.classes}
    unknown = [name for name in windows.classes if fold(name) not in set(map(fold, model.classes))]
    if len(unknown) == len(names):
        raise DataError(
            f"The cohort's classes ({', '.join(unknown)}) are none of the model's ({', '.join(model.classes)}). "
            "Match them with `rename` under [labels]."
        )
    for name in model.classes:
        names.setdefault(fold(name), name)
    outputs = np.array([list(names).index(fold(name)) for name in model.classes], np.int32)
    notes = [
        f"The model never learnt {', '.join(unknown)}, so those windows count as errors. [labels] can rename or ignore them."
    ]
    return replace(windows, classes=tuple(names.values())), outputs, notes if unknown else []
