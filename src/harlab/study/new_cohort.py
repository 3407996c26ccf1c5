"""`harlab evaluate`: a finished model, scored on people from another study."""

import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from harlab.data import Cohort, load_cohort
from harlab.errors import DataError
from harlab.models.compiling import hardware
from harlab.models.model import Model
from harlab.study import store
from harlab.study.choices import Candidate
from harlab.study.learning import Learnt, Material
from harlab.study.manifest import Manifest
from harlab.study.outputs import begin_tables, write_tables
from harlab.study.plan import PRECISION, data_key, digest, labelled_subjects
from harlab.study.results import Results
from harlab.study.scoring import score
from harlab.study.spec import Evaluation, Study
from harlab.tables import fold
from harlab.watcher import Watcher


def evaluate_model(model: Model, study: Study, folder: Path, *, watcher: Watcher) -> Results:
    store.check_ours(folder)
    began, expects, origin = time.perf_counter(), model.signature, model.origin
    cohort = load_cohort(
        study, channels=expects.channels, rate=expects.rate, length=expects.length, step=expects.step
    )
    _refuse_known(cohort, set(origin.fingerprints))
    cohort = _with_classes(cohort, expects.classes)
    for note in cohort.audit.notes:
        watcher.note(note)
    windows, names = cohort.windows(), list(map(fold, cohort.classes))
    subjects = labelled_subjects(windows)
    material, everyone = Material(windows, subjects, {}), tuple(range(len(subjects)))
    outputs = np.array([names.index(fold(name)) for name in expects.classes], np.int32)
    learnt = Learnt(outputs, material.reader(model.network, expects.margin), smoothing=expects.smoothing)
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
    place = "cohort", 0, origin.subjects, True, tuple(range(origin.subjects)), everyone, origin.seed
    done = store.Done(key, scores, answers, {}, np.nan, time.perf_counter() - began, hardware(), PRECISION)
    with store.writing(folder) as stored:
        begin_tables(
            folder, stored, manifest, cohort, [store.Task(key, cohort.sources[0], origin.model, *place)]
        )
        stored.add([done])
        return write_tables(folder)


def _refuse_known(cohort: Cohort, trained: set[str]) -> None:
    if seen := [one for one in cohort.windows().recordings if not trained.isdisjoint(one.fingerprints)]:
        subjects = json.dumps(list(dict.fromkeys(one.subject for one in seen)), ensure_ascii=False)
        raise DataError(
            f"The model was trained on {len(seen)} of these recordings, such as {seen[0].files[0]}, so its "
            f"score would mean nothing. Under [data], leave their subjects out: exclude = {subjects}."
        )


def _with_classes(cohort: Cohort, learnt: tuple[str, ...]) -> Cohort:
    """The cohort with those of the model's classes that it lacks added after its own."""
    unknown = [name for name in cohort.classes if fold(name) not in set(map(fold, learnt))]
    if len(unknown) == len(cohort.classes):
        raise DataError(
            f"The cohort's classes ({', '.join(unknown)}) are none of the model's ({', '.join(learnt)}). "
            "Match them with `rename` under [labels]."
        )
    absent = [name for name in learnt if fold(name) not in set(map(fold, cohort.classes))]
    windows = replace(cohort.windows(), classes=(*cohort.classes, *absent))
    note = (
        f"The model never learnt {', '.join(unknown)}, so those windows count as errors. "
        "[labels] can rename or ignore them."
    )
    audit = cohort.audit.model_copy(update={"notes": (*[note] * bool(unknown), *cohort.audit.notes)})
    return replace(cohort, by_source={cohort.sources[0]: windows}, audit=audit)
