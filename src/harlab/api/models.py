"""Train a model, score it, label recordings with it, and export it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from harlab.data import ReadOptions, Source, Take, find_takes
from harlab.errors import DataError, OptionError
from harlab.inference.reading import overlaid
from harlab.inference.recogniser import Recogniser, load
from harlab.inference.timeline import Timeline
from harlab.models.model import Model
from harlab.tables import csv_batches, open_table
from harlab.watcher import LOGGING, Watcher

if TYPE_CHECKING:
    from harlab.export import Exported, Format
    from harlab.study import Results, Study

Where = str | os.PathLike[str]

_ROWS_AT_ONCE = 50_000
_CHECKED_WINDOWS = 2000


def train(
    study: "Where | Study",
    model: str,
    *,
    source: str | None = None,
    out: Where | None = None,
    watcher: Watcher = LOGGING,
) -> Model:
    """Fit one of the study's models, or a family's default, to all its subjects; save it as `out`."""
    from harlab.api.studies import as_study
    from harlab.study.final_fit import train_model

    if out is not None and Path(out).suffix != ".harlab":
        raise OptionError(f"{out}: a model file's name ends in .harlab.")
    title = Path(study).name if isinstance(study, str | os.PathLike) else ""
    trained = train_model(as_study(study), model, source, title=title, watcher=watcher)
    if out is not None:
        trained.save(out)
    return trained


def evaluate(
    model: Where | Model, study: "Where | Study", out: Where, *, watcher: Watcher = LOGGING
) -> "Results":
    """Score a finished model on the study's recordings, none of which it may have been trained on."""
    from harlab.api.studies import as_study
    from harlab.report.page import write_page
    from harlab.study.new_cohort import evaluate_model

    results = evaluate_model(_as_model(model), as_study(study), Path(out), watcher=watcher)
    write_page(results)
    return results


def predict(
    model: Where | Model,
    recordings: Source | list[Source] | tuple[Source, ...],
    out: Where,
    *,
    bouts: Where | None = None,
    measures: Where | None = None,
    options: ReadOptions | None = None,
    watcher: Watcher = LOGGING,
) -> int:
    """Write a row for each window of the recordings, and their bouts and measures if asked. Returns the rows.

    A study file stands for all its recordings. `harlab.load(model).predict` gives the same without files.
    """
    recogniser, rows = load(model), 0
    recordings = recordings if isinstance(recordings, list | tuple) else [recordings]
    sources = list(_expanded(recordings, options))
    _check_outputs(
        [path for path in (out, bouts, measures) if path], [model, *recordings, *(s for s, _ in sources)]
    )
    with ExitStack() as stack:
        write = stack.enter_context(csv_batches(out))
        summaries = ((bouts, Timeline.bouts), (measures, Timeline.measures))
        others = [(stack.enter_context(csv_batches(path)), table) for path, table in summaries if path]
        for source, reading in sources:
            timeline = recogniser.predict(source, options=reading)
            for note in timeline.notes:
                watcher.note(note)
            for at in range(0, len(timeline), _ROWS_AT_ONCE):
                write(timeline.to_frame(slice(at, at + _ROWS_AT_ONCE)))
            for append, table in others:
                append(table(timeline))
            rows += len(timeline)
    return rows


def export_model(
    model: Where | Model,
    out: Where,
    *,
    format: "Format" = "tflite",
    int8: bool = False,
    check: Source | None = None,
    name: str | None = None,
    version: int = 1,
    author: str | None = None,
) -> "Exported":
    """Write the model and its card into the folder `out`, once it has given the trained model's answers.

    It is checked on windows of the recording `check`, or else on made-up ones.
    """
    from harlab import export

    trained = _as_model(model)
    if name is None and not isinstance(model, Model):
        name = Path(model).stem
    windows = None if check is None else _windows_of(trained, check)
    return export.export_model(
        trained, Path(out), format=format, int8=int8, check=windows, name=name, version=version, author=author
    )


def _as_model(model: Where | Model) -> Model:
    return model if isinstance(model, Model) else Model.read(model)


def _expanded(
    recordings: Sequence[Source], options: ReadOptions | None
) -> Iterator[tuple[Source, ReadOptions | None]]:
    for recording in recordings:
        if isinstance(recording, str | os.PathLike) and Path(recording).suffix.lower() == ".toml":
            from harlab.study import Study

            study = Study.read(recording)
            yield from ((take, overlaid(study.data.options, options)) for take in find_takes(study))
        else:
            yield recording, options


def _check_outputs(outputs: list[Where], inputs: list[object]) -> None:
    for item in inputs:  # grows as mappings and a study's recordings are opened up
        if isinstance(item, dict):
            inputs += item.values()
        elif isinstance(item, Take):
            inputs += [part.item for part in item.parts]
    taken = {Path(item).resolve() for item in inputs if isinstance(item, str | os.PathLike)}
    for path in outputs:
        if Path(path).resolve() in taken:
            raise OptionError(f"{path} is also an input or another output. Choose another name for it.")
        taken.add(Path(path).resolve())
        if _holds_other_data(Path(path)):
            raise OptionError(
                f"{path} holds data that `harlab predict` did not write. Delete it, or choose another name."
            )


def _holds_other_data(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        table = open_table(path)
    except DataError:
        return True
    ours = table.columns[0] == "recording" and not {"predicted", "status"}.isdisjoint(table.columns)
    return bool(table.sample) and not ours


def _windows_of(model: Model, recording: Source) -> np.ndarray:
    """The first windows of a recording, cut exactly as they are for prediction."""
    kept: list[np.ndarray] = []

    def keep(windows: np.ndarray) -> np.ndarray:
        if sum(map(len, kept)) < _CHECKED_WINDOWS:
            kept.append(windows)
        return np.zeros((len(windows), len(model.signature.classes)), np.float32)

    for source, options in _expanded([recording], None):
        if sum(map(len, kept)) < _CHECKED_WINDOWS:
            Recogniser(model.signature, keep).predict(source, options=options)
    return np.concatenate(kept)[:_CHECKED_WINDOWS]
