"""`harlab train`: one of a study's models, fitted to all its subjects."""

import datetime
from importlib.metadata import version

import numpy as np
from threadpoolctl import threadpool_limits

from harlab.data import UNLABELLED, Cohort, ReadOptions
from harlab.data.vocabulary import ACCELERATIONS
from harlab.errors import OptionError
from harlab.models.compiling import hardware
from harlab.models.model import Model, Origin
from harlab.models.recipe import FAMILIES, Recipe
from harlab.models.signature import Signature
from harlab.models.training import Fit
from harlab.study.learning import Material
from harlab.study.manifest import spans_among
from harlab.study.plan import PRECISION, prepare
from harlab.study.spec import ModelTable, Study
from harlab.watcher import Watcher


def train_model(study: Study, name: str, source: str | None, *, title: str, watcher: Watcher) -> Model:
    study = _narrowed(study, name, source)
    cohort, setting = prepare(study, watcher, source)
    windows = cohort.windows()
    spans = spans_among(study.measures.spans, cohort.classes)
    material, search = Material(windows, setting.subjects, {}), setting.models[name]
    fit = Fit(tuple(range(len(setting.subjects))), study.evaluation.seed)
    watcher.begin(0, 1 + search.inner_fits(len(fit.subjects)))
    with threadpool_limits(1):
        candidate, inner = search.choose(material, fit, watcher.advance)
        (learnt,) = material.learn(candidate, [fit], watcher.advance)
    if candidate.searched:
        watcher.note(f"The search chose {candidate.searched}, with an inner {search.metric} of {inner:.3f}.")
    assert learnt.network is not None and isinstance(candidate.learner, Recipe)
    signature = Signature(
        classes=tuple(windows.classes[at] for at in learnt.classes),
        channels=windows.channels,
        units=_units(cohort),
        rate=windows.rate,
        length=windows.length,
        step=windows.step,
        margin=material.margin(candidate),
        smoothing=learnt.smoothing,
        spans=spans,
        reading=_reading(study, cohort),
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


def _narrowed(study: Study, name: str, source: str | None) -> Study:
    """The study with only this model."""
    tables = {family: ModelTable.model_validate({"family": family}) for family in FAMILIES} | study.models
    if name not in tables:
        raise OptionError(f"The study has no model {name!r}. Choose from {', '.join(tables)}.")
    if tables[name].family is None:
        raise OptionError(
            f"models.{name} is your own code, and a model file holds none. "
            f"Train one of {', '.join(FAMILIES)}."
        )
    sources = list(study.sources) or ["all"]
    if source not in sources and (source is not None or len(sources) > 1):
        raise OptionError(f"Choose a source with --source: {', '.join(sources)}.")
    return study.model_copy(update={"models": {name: tables[name]}})


def _units(cohort: Cohort) -> tuple[str, ...]:
    def kind(channel: str) -> str:
        """One acceleration may be made from the other two, and then has their unit."""
        name = channel.rpartition(".")[2]
        return "acc" if name.rpartition("_")[0] in ACCELERATIONS else name

    known = {
        kind(channel.name): channel.unit for stream in cohort.audit.streams for channel in stream.channels
    }
    return tuple(known[kind(channel)] for channel in cohort.windows().channels)


def _reading(study: Study, cohort: Cohort) -> ReadOptions:
    """Where all the files had a time of their own, the study's rate says nothing of a file that has none."""
    timed = all(stream.timed for stream in cohort.audit.streams)
    return study.data.options.model_copy(update={"rate": None, "recorded_rate": None} if timed else {})
