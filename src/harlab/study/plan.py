"""From a study and its data to the fits that it needs, each keyed by all that decides its result."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from harlab.data import UNLABELLED, Cohort, Windows, load_cohort
from harlab.errors import DataError, OptionError
from harlab.models.context import margin_for
from harlab.models.families import initial_layers
from harlab.models.recipe import Recipe
from harlab.study import own_models
from harlab.study.choices import Builder, Candidate, Estimator
from harlab.study.manifest import spans_among
from harlab.study.search import Search
from harlab.study.spec import Study
from harlab.study.splits import make_folds
from harlab.study.store import Task
from harlab.study.user_code import UserCode
from harlab.watcher import Watcher

MOST_FITS = 1_000_000
PRECISION = "float32"

# The code whose changes can change a result. A version number would miss edits between releases.
_ENGINE: tuple[str, ...] = ("models/*.py", "inference/smoothing.py", "inference/bouts.py")
_ENGINE += tuple(
    f"study/{name}.py" for name in ("learning", "own_models", "search", "scoring", "metrics", "worker")
)


@dataclass(frozen=True, eq=False)
class Setting:
    """All that a worker needs besides its tasks. It goes to each worker once."""

    sources: Mapping[str, Windows]
    subjects: tuple[str, ...]  # those with a labelled window; tasks name them by position
    models: Mapping[str, Search]
    code: Mapping[str, UserCode]
    engine: str


@cache
def engine_version() -> str:
    root = Path(__file__).parents[1]
    files = sorted(path.as_posix() for pattern in _ENGINE for path in root.glob(pattern))
    return digest(PRECISION, *(Path(path).read_text(encoding="utf-8") for path in files)).hex()


def digest(*parts: object) -> bytes:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(
            np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode()
        )
    return hashed.digest()[:16]


def labelled_subjects(windows: Windows) -> list[str]:
    recordings = np.unique(windows.recording[windows.label != UNLABELLED])
    return list(dict.fromkeys(windows.recordings[at].subject for at in recordings))


def prepare(study: Study, watcher: Watcher, source: str | None = None) -> tuple[Cohort, Setting]:
    """Read the data, and check all that can be checked before a fit starts. Keeps all sources, or one."""
    cohort = load_cohort(study)  # even for one source: together they settle the rate
    if source is not None:
        cohort = replace(cohort, by_source={source: cohort.windows(source)})
    for note in cohort.audit.notes:
        watcher.note(note)
    if len(cohort.classes) < 2:
        raise DataError(
            f"The recordings hold only one class, {', '.join(cohort.classes)}. Two or more are needed: check "
            "{label} in data.files, the label column, and [labels]."
        )
    spans_among(study.measures.spans, cohort.classes)
    present = {subject for windows in cohort.by_source.values() for subject in labelled_subjects(windows)}
    models, code = {}, dict[str, UserCode]()
    for name, table in study.models.items():
        models[name] = Search(
            table.candidates(study.evaluation.seed), table.inner_folds, study.evaluation.metric
        )
        if reference := table.estimator or table.builder:
            code[reference] = UserCode.find(reference, study.folder)
        try:
            for candidate in models[name].candidates:
                _check(candidate, cohort.windows(), code)
        except OptionError as error:
            raise OptionError(f"models.{name}: {error}") from error
    subjects = tuple(subject for subject in cohort.subjects if subject in present)
    return cohort, Setting(cohort.by_source, subjects, models, code, engine_version())


def _check(candidate: Candidate, windows: Windows, code: Mapping[str, UserCode]) -> None:
    margin = margin_for(candidate.context, rate=windows.rate, length=windows.length)
    time = windows.length + 2 * margin
    match candidate.learner:
        case Recipe() as recipe:
            initial_layers(
                recipe,
                time=time,
                width=len(windows.channels),
                classes=2,
                rng=np.random.default_rng(0),
                margin=margin,
            )
        case Estimator() as choice:
            own_models.make_estimator(choice, code[choice.estimator])
        case Builder() as choice:
            own_models.check_builder(choice, code[choice.builder])


def data_key(windows: Windows) -> bytes:
    tracks = [array for recording in windows.recordings for array in vars(recording.reference).values()]
    owners = [recording.subject for recording in windows.recordings]
    shape = windows.channels, windows.rate, windows.length, windows.step, windows.classes, owners
    return digest(
        shape, windows.signal, windows.start, windows.label, *vars(windows.segments).values(), *tracks
    )


def make_tasks(study: Study, setting: Setting) -> list[Task]:
    """By source, then fold, then model: an unfinished run then compares its models on the same folds."""
    how, number = study.evaluation, {subject: at for at, subject in enumerate(setting.subjects)}
    versions = {reference: code.version() for reference, code in setting.code.items()}
    model_keys = {}
    for name, search in setting.models.items():
        table = study.models[name]
        nested = (search.inner_folds, search.metric) if len(search.candidates) > 1 else None
        options = [candidate.model_dump_json() for candidate in search.candidates]
        code = versions.get(table.estimator or table.builder or "") or (version("jax"), version("optax"))
        model_keys[name] = digest(setting.engine, options, nested, code)
    present = {source: set(labelled_subjects(windows)) for source, windows in setting.sources.items()}
    for source, subjects in present.items():
        if len(subjects) < 2:
            raise DataError(
                f"Source {source!r} has labelled windows of only one subject, {', '.join(subjects)}. "
                "Models are scored on people they never saw, so two or more are needed: check {subject} in "
                "data.files."
            )
    folds = []
    for fold in make_folds(setting.subjects, how):
        folds.append(fold)
        if len(folds) * len(setting.sources) * len(setting.models) > MOST_FITS:
            raise OptionError(f"The study has over {MOST_FITS:,} fits. Lower evaluation.repeats or sizes.")
    for name, search in setting.models.items():
        if len(search.candidates) > 1 and min(len(fold.train) for fold in folds) < 2:
            raise OptionError(f"models.{name}: a search needs two training subjects or more in every fit.")
    tasks = []
    for source, windows in setting.sources.items():
        data = data_key(windows)
        for fold in folds:
            names = [[s for s in subjects if s in present[source]] for subjects in (fold.train, fold.test)]
            if all(names):
                split = digest(how.seed, fold.repeat, names)
                train, test = (tuple(number[subject] for subject in subjects) for subjects in names)
                place = (
                    fold.name,
                    fold.repeat,
                    len(fold.train),
                    fold.full,
                    train,
                    test,
                    int.from_bytes(split[:4]),
                )
                tasks += [
                    Task(digest(data, key, split), source, name, *place) for name, key in model_keys.items()
                ]
    return tasks
