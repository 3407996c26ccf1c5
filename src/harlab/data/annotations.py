"""Find each recording's labels, and put them on its clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from harlab.data import formats, sensor_logger
from harlab.data.clock import LABEL, NUMBER, Times
from harlab.data.feed import Feed
from harlab.data.labels import Classes, Steps
from harlab.data.pattern import match_files
from harlab.data.plan import DataPlan, LabelsTable
from harlab.data.resample import Piece
from harlab.data.streams import Stream
from harlab.data.takes import Take
from harlab.data.times import DAY
from harlab.data.tracks import Intervals, read_track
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
    file = next((stream.file for stream in streams if stream.device and stream.file), None)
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


class Labeller:
    """Gives the labels of one recording's pieces, in seconds from the origin of their grid."""

    def __init__(
        self,
        take: Take,
        annotation: Annotation | None,
        shifts: Mapping[Feed, float],
        classes: Classes,
        plan: DataPlan,
    ) -> None:
        self._shifts, self._plan, self._classes = shifts, plan.labels, classes
        self._track = annotation.track if annotation else None
        self._columns = not annotation and uses_columns(take, plan)
        self._steps = Steps(np.empty(0), classes.codes([take.label or ""]))
        self._conflict = 0.0
        if plan.labels.files and not annotation:
            self._steps = Steps(
                np.empty(0), np.full(1, -1, np.int32)
            )  # Unknown, which is not "none of these".
        if annotation:
            rows = annotation.rows
            start, end = (self._on_clock(rows[edge].to_numpy(), annotation) for edge in ("start", "end"))
            self._steps, self._conflict = Steps.of_intervals(
                start, end, classes.codes(rows["label"]), int(classes.codes([""])[0])
            )

    def __call__(self, piece: Piece, feeds: Sequence[Feed]) -> list[Steps]:
        """One step function for each device that has labels of its own."""
        pairs = list(zip(feeds, piece.spans, strict=True))
        if self._track and self._plan.unit == "samples":
            span, origin = piece.spans[0]
            return [
                Steps.of_samples(
                    span.rows.time - origin, self._steps.at(span.rows.tags[NUMBER].astype(np.float64))
                )
            ]
        own = {
            feed.columns[0].device: (feed, *pair)
            for feed, pair in reversed(pairs)
            if feed.stream.label is not None
        }
        if self._columns and own:
            found = [
                (feed, Steps.of_samples(span.rows.time - origin, span.rows.tags[LABEL]))
                for feed, span, origin in own.values()
            ]
            found.sort(key=lambda pair: feeds.index(pair[0]))
            return [Steps(steps.edges, self._classes.codes(feed.labels)[steps.code]) for feed, steps in found]
        return [Steps(self._steps.edges - piece.spans[0][1] - self._shifts[feeds[0]], self._steps.code)]

    def findings(self, duration: float) -> list[tuple[str, str]]:
        """Notes on the track, for a recording of this many seconds. One that misses it wholly is an error."""
        edges = self._steps.edges
        if self._track is None or not len(edges):
            return []
        lead = next(iter(self._shifts))
        scale = lead.pace.period if self._plan.unit == "samples" else 1
        edges = edges * scale - (0 if self._plan.unit == "samples" else lead.start)
        if edges[0] > duration or edges[-1] < 0:
            raise DataError(
                f"The labels of {self._track.name} begin {edges[0]:.0f} s from the start of {lead.name}, which "
                f"lasts {duration:.0f} s. Under [labels], check unit, clock, timezone and offsets."
            )
        last = edges[np.isfinite(edges)][-1]
        if last > 100 * duration and not self._track.dated and self._plan.unit is None:
            raise DataError(
                f"The labels of {self._track.name} run to {last:.0f} s, but {lead.name} lasts {duration:.0f} s. "
                'Under [labels], give their unit, as in unit = "ms".'
            )
        notes = {
            f"Different labels overlap for {self._conflict * scale:.4g} s, which is left unlabelled.": self._conflict
            > 0,
            "Labels go on well past the recording's end; check their unit and offset.": not self._track.dated
            and last > 1.1 * duration + 2,
        }
        return [(self._track.name, note) for note, holds in notes.items() if holds]

    def _on_clock(self, times: Times, annotation: Annotation) -> Times:
        track, plan = annotation.track, self._plan
        lead = next(iter(self._shifts))
        if plan.unit == "samples":
            periods = [feed.pace.period for feed in self._shifts]
            if max(periods) > 1.01 * min(periods):
                raise OptionError(
                    f"{track.name} counts samples, but the recording has several rates. Give it in seconds."
                )
            return np.asarray(times + annotation.offset / lead.pace.period)
        times = times + annotation.offset
        if not track.dated and not plan.clock:
            if any(feed.clock_jumps for feed in self._shifts):
                raise DataError(
                    f"{lead.name}: the clock jumps back, so the times of {track.name} cannot be placed. Split the file there."
                )
            return times + min(feed.start + shift for feed, shift in self._shifts.items())
        if not track.dated and track.zoned:  # numbers on the recording's own clock
            return times
        if track.dated and track.zoned and abs(np.min(times, initial=np.inf) - lead.start) < 3600:
            return times
        wall = lead.wall_clock()
        if wall is None:
            if not track.dated and lead.stream.clock.wrap == DAY:
                return times
            raise DataError(
                f"{track.name} gives dates or times of day, but {lead.name} holds none. Give seconds from its start."
            )
        offset, zoned = wall
        ahead = (
            0.0
            if zoned == track.zoned
            else self._utc_offset(lead.start + offset, track, lead) * (1 if zoned else -1)
        )
        if not track.dated:
            start = lead.start + offset + ahead
            with np.errstate(invalid="ignore"):  # The last change point lasts for ever.
                times = np.where(np.isinf(times), times, start + (times - start + DAY / 4) % DAY - DAY / 4)
        return np.asarray(times - ahead - offset)

    def _utc_offset(self, time: float, track: Intervals, lead: Feed) -> float:
        if self._plan.timezone is None:
            raise OptionError(
                f"Of {track.name} and {lead.name}, one gives local time and the other UTC. "
                'Under [labels], give the zone, as in timezone = "Europe/Madrid" or "UTC".'
            )
        try:
            offset = pd.Timestamp(time, unit="s", tz=ZoneInfo(self._plan.timezone)).utcoffset()
        except (KeyError, ValueError, OSError) as error:
            raise OptionError(
                f'labels.timezone = {self._plan.timezone!r} is no zone like "Europe/Madrid".'
            ) from error
        return offset.total_seconds() if offset else 0.0


def uses_columns(take: Take, plan: DataPlan) -> bool:
    """A track comes first, then a column that the study file names, the path, and any column of labels."""
    return not plan.labels.files and (bool(plan.data.label) or take.label is None)
