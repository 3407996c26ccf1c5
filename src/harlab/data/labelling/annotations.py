"""Match the tables beside a study (label tracks, offsets, groups) to its recordings and subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harlab.data.labelling.tracks import Intervals, read_track
from harlab.data.plan import DataPlan, LabelsTable
from harlab.data.reading import formats, sensor_logger
from harlab.data.reading.pattern import match_files
from harlab.data.reading.streams import Stream
from harlab.data.reading.takes import Take
from harlab.data.vocabulary import read_heading, subject_columns
from harlab.errors import DataError, OptionError
from harlab.tables import find_column, fold, numbers, read_table, texts


@dataclass(frozen=True, eq=False)
class Annotation:
    """The rows of label tracks that belong to one recording."""

    track: Intervals
    rows: pd.DataFrame
    offset: float = 0.0  # seconds added to the track's times


def id_key(text: str, known: set[str]) -> str:
    """The one of `known` (folded) that an identifier means. A table's 7 may be a path's 07."""
    text = fold(text)
    alike = [other for other in known if text.isdigit() and other.lstrip("0") == text.lstrip("0")]
    return alike[0] if text not in known and len(alike) == 1 else text


def find_annotations(
    plan: DataPlan, takes: Sequence[Take], notes: list[tuple[str, str]]
) -> dict[Take, Annotation]:
    labels = plan.labels
    found: dict[Take, Annotation] = {}
    index = _Index(takes)
    offsets = _offsets(plan, index) if labels.offsets else None
    for match in match_files(plan.folder, labels.files, "labels.files") if labels.files else []:
        if not formats.size_of(match.path):
            continue
        track = read_track(match.path, match.name, labels)
        notes += [(match.name, note) for note in track.notes]
        keys = [key for key in ("subject", "recording") if key in track.rows and key not in match.fields]
        for values, rows in track.rows.groupby(keys) if keys else [((), track.rows)]:
            fields = {**match.fields, **dict(zip(keys, map(str, values), strict=True))}
            owners = index.find(fields)
            if not owners:
                notes.append((match.name, "Some labels belong to no recording of the study."))
            if len(owners) > 1 and not track.dated:
                raise OptionError(
                    f"{match.name} fits {len(owners)} recordings. Put {{subject}} and {{recording}} in "
                    "labels.files, or give the track columns of those names."
                )
            for take in owners:
                if offsets is not None and take not in offsets:
                    raise DataError(f"{labels.offsets} has no offset for {take.parts[0].name}. Add it, or 0.")
                if take in found:
                    rows = pd.concat([found[take].rows, rows])
                found[take] = Annotation(track, rows, offsets[take] if offsets else 0.0)
    return found


def own_annotation(streams: Sequence[Stream], plan: LabelsTable) -> Annotation | None:
    """What was typed into Sensor Logger during the recording."""
    file = next((stream.file for stream in streams if stream.profile.device and stream.file), None)
    found = sensor_logger.beside(file, "Annotation.csv") if file else None
    if found is None or not formats.size_of(found):
        return None
    track = read_track(found, str(found), plan)
    return Annotation(track, track.rows)


class _Index:
    def __init__(self, takes: Sequence[Take]) -> None:
        self._takes: dict[str, list[Take]] = {}
        for take in takes:
            self._takes.setdefault(fold(take.subject), []).append(take)

    def find(self, fields: Mapping[str, str]) -> list[Take]:
        if "subject" in fields:
            takes = self._takes.get(id_key(fields["subject"], set(self._takes)), [])
        else:
            takes = [take for own in self._takes.values() for take in own]
        if "recording" in fields:
            key = id_key(
                fields["recording"], {fold(name) for take in takes for name in (take.recording, take.name)}
            )
            takes = [take for take in takes if key in (fold(take.recording), fold(take.name))]
        return [take for take in takes if "label" not in fields or fold(take.label) == fold(fields["label"])]


def _offsets(plan: DataPlan, index: _Index) -> dict[Take, float]:
    frame = read_table(plan.folder / str(plan.labels.offsets))
    column = next((name for name in frame.columns if read_heading(name).slug == "offset"), "offset")
    values = numbers(frame, column) * (1e-3 if read_heading(column).unit == "ms" else 1)
    ids = {key: texts(frame, key) for key in ("subject", "recording") if key in map(fold, frame.columns)}
    offsets: dict[Take, float] = {}
    for at in np.flatnonzero(np.isfinite(values)):
        for take in index.find({key: cells[at] for key, cells in ids.items()}):
            if offsets.setdefault(take, values[at]) != values[at]:
                raise DataError(
                    f"{plan.labels.offsets} gives {take.parts[0].name} two offsets. It needs the columns "
                    "subject, recording and offset, and one row for each recording."
                )
    return offsets


def read_groups(plan: DataPlan, subjects: Sequence[str]) -> pd.DataFrame:
    """The rows of the table of subjects, in their order."""
    index = pd.Index(subjects, name="subject")
    if not plan.data.groups:
        return pd.DataFrame(index=index)
    frame = read_table(plan.folder / plan.data.groups)
    named = subject_columns([read_heading(name) for name in frame.columns])
    column = frame.columns[named[0]] if named else find_column(frame, "subject")
    keys = [id_key(cell, set(map(fold, subjects))) for cell in texts(frame, column)]
    for subject in subjects:
        if keys.count(fold(subject)) != 1:
            raise DataError(
                f"{plan.data.groups} has {keys.count(fold(subject))} rows for subject {subject}. Give it one."
            )
    groups = (
        frame.iloc[[keys.index(fold(subject)) for subject in subjects]].drop(columns=column).set_axis(index)
    )
    for name in groups.select_dtypes(exclude="number"):
        spelt: dict[str, str] = {}
        groups[name] = [spelt.setdefault(fold(cell), cell) or None for cell in texts(groups, str(name))]
    groups.attrs.clear()
    return groups
