"""Find a study's recordings, and open whatever holds one as streams."""

import fnmatch
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harlab.data import formats, vocabulary
from harlab.data.pattern import Match, match_files, natural
from harlab.data.plan import DataPlan, ReadOptions
from harlab.data.profiles import find_profile
from harlab.data.streams import Stream, describe, name_columns, position
from harlab.errors import DataError, OptionError
from harlab.tables import File, FrameTable, Table, fold, read_table, texts

Item = str | os.PathLike[str] | pd.DataFrame | NDArray[Any]


@dataclass(frozen=True, eq=False)
class Part:
    """A file, folder, zip or table that holds some of a recording."""

    name: str
    item: File | Table
    device: str = ""
    sensor: str = ""


@dataclass(frozen=True, eq=False)
class Take:
    """The files of one recording. `read_blocks` takes it as a source."""

    subject: str
    name: str  # unique within the subject
    parts: tuple[Part, ...]
    label: str | None = None  # from the path
    recording: str = ""  # what {recording} matched, by which label tracks and offsets find it


Source = Item | Mapping[str, Item] | Take


def find_takes(plan: DataPlan) -> list[Take]:
    """The recordings of a study, in order of subject and name."""
    data = plan.data
    matches = match_files(plan.folder, data.files, "data.files")
    found = [(match, match.path) for match in matches]
    if "{subject}" not in data.files or data.recording:
        found = [pair for match in matches for pair in _split(match, plan)]  # type: ignore[misc]
    found = [pair for pair in found if _kept(pair[0], data.exclude)]
    for entry in data.exclude:
        if len(found) == 0 or all(_kept(match, [entry]) and "subject" in match.fields for match in matches):
            what = (
                "leaves no file" if not found else f"holds {entry!r}, which is no subject and no matched path"
            )
            raise OptionError(f"data.exclude {what}. Paths look like {matches[0].name!r}.")
    spelling: dict[str, str] = {}  # S01 and s01 are one person.
    groups: dict[tuple[str, ...], list[tuple[Match, File | Table]]] = {}
    slots = Counter(_slot(match) for match, _ in found)
    crowded = {slot[:3] for slot, count in slots.items() if count > 1}
    for match, item in found:
        subject = spelling.setdefault(fold(match.fields["subject"]), match.fields["subject"])
        # A wildcard tells recordings apart, unless {recording} does so alone.
        wild = match.wild if "recording" not in match.fields or _slot(match)[:3] in crowded else ()
        key = subject, match.fields.get("label", ""), match.fields.get("recording", ""), *wild
        groups.setdefault(key, []).append((match, item))
    short = Counter((key[0], "-".join(filter(None, key[2:]))) for key in groups)
    takes = []
    for (subject, label, *rest), members in groups.items():
        recording = "-".join(filter(None, rest))
        name = (
            recording if recording and short[subject, recording] == 1 else f"{label}-{recording}".strip("-")
        )
        parts = tuple(
            Part(m.name, item, m.fields.get("device", ""), m.fields.get("sensor", "")) for m, item in members
        )
        takes.append(Take(subject, name or "1", parts, label or None, rest[0] or recording))
    return sorted(takes, key=lambda take: (natural(take.subject), natural(take.name)))


def _slot(match: Match) -> tuple[str, ...]:
    return tuple(
        fold(match.fields.get(key, "")) for key in ("subject", "label", "recording", "device", "sensor")
    )


def _kept(match: Match, exclude: Sequence[str]) -> bool:
    subject = fold(match.fields.get("subject", ""))
    return not any(
        fold(entry) == subject or entry == match.name or fnmatch.fnmatch(match.name, entry)
        for entry in exclude
    )


def _split(match: Match, plan: DataPlan) -> list[tuple[Match, Table]]:
    """Part a file that holds several subjects or recordings by its columns."""
    data = plan.data
    missing = OptionError(
        f"data.files has no {{subject}}, and {match.name} has no column of subjects. "
        "Put {subject} where the path names the person, or name the column with data.subject."
    )
    if formats.is_bundle(match.path) or match.path.suffix.lower() in (".json", ".cwa", ".gt3x"):
        raise missing
    table = formats.open_recording(match.path, match.name)
    headings = name_columns(table, data, find_profile(table))
    keys = {
        key: position(table, headings, name)
        for key, name in (("subject", data.subject), ("recording", data.recording))
        if name
    }
    if "subject" not in keys and "subject" not in match.fields:
        if not (named := vocabulary.subject_columns(headings)):
            raise missing
        keys["subject"] = named[0]
    frame = read_table(match.path)
    ids = [np.array(texts(frame, table.columns[at])) for at in keys.values()]
    if not all(column.all() for column in np.char.str_len(ids)):
        raise DataError(f"{match.name}: some rows name no {' or '.join(keys)}. Fill them in.")
    split = []
    for values, rows in frame.groupby(list(ids), sort=False):
        part = FrameTable.of(rows, f"{match.name} ({', '.join(map(str, values))})")
        fields = {**match.fields, **dict(zip(keys, map(str, values), strict=True))}
        split.append(
            (
                replace(match, fields=fields),
                replace(part, has_header=table.has_header, units=table.units, preamble=table.preamble),
            )
        )
    return split  # type: ignore[return-value]


def as_parts(source: Source, channels: Sequence[str], options: ReadOptions) -> tuple[Part, ...]:
    if isinstance(source, Take):
        return source.parts
    if isinstance(source, Mapping):
        own = {
            device: [name.rpartition(".")[2] for name in channels if name.startswith(f"{device}.")]
            for device in source
        }
        return tuple(_part(item, device, own[device] or channels, options) for device, item in source.items())
    return (_part(source, "", channels, options),)


def _part(item: Item, device: str, channels: Sequence[str], options: ReadOptions) -> Part:
    if isinstance(item, str | os.PathLike):
        return Part(str(item), Path(item), device)
    if isinstance(item, pd.DataFrame):
        return Part("The frame", FrameTable.of(item, "The frame"), device)
    array = np.asarray(item)
    names = options.columns if isinstance(options.columns, tuple) else ()
    names = names if array.shape[1:] == (len(names),) else tuple(channels)
    if array.ndim != 2 or array.shape[1] != len(names):
        raise DataError(
            f"The array has the shape {array.shape}. Give (samples, channels), with {', '.join(names)}."
        )
    return Part("The array", FrameTable.of(pd.DataFrame(array, columns=list(names)), "The array"), device)


def open_streams(parts: Sequence[Part], options: ReadOptions) -> tuple[list[Stream], list[tuple[str, str]]]:
    """The streams of a recording, with devices named, and the files that were passed over and why."""
    streams, skipped = [], []
    for part in parts:
        found = []
        if isinstance(part.item, Table):
            found = describe(part.item, options, sensor=vocabulary.sensor_named(part.sensor))
        else:
            bundle = formats.is_bundle(part.item)
            for file in formats.members(part.item) if bundle else [part.item]:
                name = f"{part.name}/{file.name}" if bundle else part.name
                # Apps put metadata, positions and empty files beside the sensors that they name.
                sensor = vocabulary.sensor_named(part.sensor)
                optional = (bundle or bool(part.sensor)) and not (
                    sensor or vocabulary.sensor_named(file.name)
                )
                try:
                    if bundle and not formats.size_of(file):
                        continue
                    found += describe(formats.open_recording(file, name), options, file=file, sensor=sensor)
                except DataError as error:
                    if not optional:
                        raise
                    skipped.append((name, str(error)))
        several = len({stream.device for stream in found if stream.device}) > 1
        streams += [_on_device(stream, part.device, several) for stream in found]
    return streams, skipped


def _on_device(stream: Stream, device: str, several: bool) -> Stream:
    own = (stream.device or "phone") if several else ""
    names = [
        re.sub(r"\.", "_", "_".join(filter(None, (device, own, column.device)))) for column in stream.columns
    ]
    return replace(
        stream, columns=tuple(replace(c, device=name) for c, name in zip(stream.columns, names, strict=True))
    )
