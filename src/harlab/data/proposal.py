"""Propose a study file for a folder of recordings."""

import json
import os
import re
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from harlab.atomic import replacing
from harlab.data.cohorts.cohort import Cohort, load_cohort
from harlab.data.guesswork import guess_pattern
from harlab.data.plan import DataPlan, ReadOptions
from harlab.data.reading import formats
from harlab.data.reading.opening import open_streams
from harlab.data.reading.pattern import match_files
from harlab.data.reading.streams import Stream
from harlab.data.reading.takes import Part
from harlab.data.vocabulary import read_heading, subject_columns
from harlab.errors import DataError, HarlabError, OptionError

UNKNOWN = "TO DO"
_TRACK = re.compile(r"label|annotation", re.IGNORECASE)
_LENGTHS = (2.0, 1.0, 0.5)  # seconds
_STORE = "fits.sqlite"
_TRIED = 3  # subjects


def write_study(folder: str | os.PathLike[str]) -> Path:
    """Write the proposal as `study.toml` in the folder, unless there is one."""
    path = Path(folder, "study.toml")
    if path.exists():
        raise OptionError(f"{path} exists. Rename or delete it to get a new proposal.")
    text = propose_study(folder)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return path


def propose_study(folder: str | os.PathLike[str]) -> str:
    """The text of a study file. Lines that say TO DO mark what the files do not tell."""
    folder = Path(folder)
    names, tracks = _recordings(folder)
    stream = _first_stream(folder, names)
    labelled = stream is not None and stream.label is not None
    inside = stream is not None and bool(
        subject_columns([read_heading(name) for name in stream.table.columns])
    )
    pattern, values = guess_pattern(names, labelled=labelled, subjects_inside=inside)
    lines = ["# Proposed by `harlab init`. Check it with `harlab inspect study.toml`.", "[data]"]
    lines += [
        f"files = {_toml(pattern)}",
        *_comment("The placeholders are guessed from the names of the files:"),
    ]
    for role, found in values.items():
        lines += _comment(
            f"  {{{role}}} takes {len(found)} values: {', '.join(found[:6])}{', ...' * (len(found) > 6)}"
        )
    asked = _questions(stream, labelled or "label" in values, tracks)
    cohort = None
    if not asked:
        tables: dict[str, Any] = {"data": {"files": pattern, "exclude": values.get("subject", [])[_TRIED:]}}
        try:
            cohort = load_cohort(
                DataPlan.from_tables(tables | {"windows": {"length": _LENGTHS[-1]}}, folder=folder),
                allow_copies=True,
            )
        except HarlabError as error:
            asked = _comment(f"{UNKNOWN}: {error}")
    lines += asked
    if cohort:
        windows = cohort.windows()
        lines += [f"rate = {windows.rate:g}  # Hz, the data's own; every stream is brought to it"]
        lines += _comment(f"Channels: {', '.join(windows.channels)}. Choose others with the key channels.")
        lines += _comment(f"Classes in the first subjects: {', '.join(windows.classes)}.")
    length = _window_length(cohort) if cohort else _LENGTHS[0]
    lines += [
        "",
        "[windows]",
        f"length = {length:g}  # seconds; well under the shortest activity",
        "overlap = 0.5",
    ]
    if devices := values.get("device"):
        lines += ["", "# To compare the devices, and not only use them together:", "# [sources]"]
        lines += [f"# {_toml(device)} = {_toml([device])}" for device in devices] + [
            f"# fused = {_toml(devices)}"
        ]
    return "\n".join(lines) + "\n"


def _recordings(folder: Path) -> tuple[list[str], list[str]]:
    """The largest set of files of one depth and kind, and the files that may be label tracks."""
    if not folder.is_dir() or not any(folder.iterdir()):
        raise DataError(f"{folder} is empty or no folder. Give the folder that holds the recordings.")
    kinds: dict[tuple[int, str], list[str]] = defaultdict(list)
    tracks: list[str] = []
    matches = match_files(folder, "**/*", "the folder")
    # Of a result folder, only the demo's recordings are data.
    results = [match.name.removesuffix(_STORE) for match in matches if match.path.name == _STORE]
    outputs = re.compile("|".join(f"{re.escape(one)}(tables/)?[^/]+" for one in results))
    for match in (match for match in matches if not outputs.fullmatch(match.name)):
        suffix = match.path.suffix.lower()
        if suffix in (*formats.SUFFIXES, ".zip") and match.path.is_file() and match.path.stat().st_size:
            is_track = _TRACK.search(match.path.stem) and not re.search(
                "label+ed", match.path.stem, re.IGNORECASE
            )
            (tracks if is_track else kinds[match.name.count("/"), suffix]).append(match.name)
    if not kinds:
        raise DataError(
            f"{folder} holds no recording. harlab looks for {', '.join(formats.SUFFIXES)} and .zip."
        )
    names = max(kinds.values(), key=len)
    # A table of subjects among the recordings has a name unlike theirs.
    numbered = [name for name in names if re.search(r"\d", name)]
    return numbered if len(numbered) > 0.7 * len(names) else names, tracks


def _first_stream(folder: Path, names: list[str]) -> Stream | None:
    streams: list[Stream] = []
    for name in names[:10]:
        try:
            streams += open_streams([Part(name, folder / name)], ReadOptions())[0]
        except DataError:
            continue  # The trial run reports it, if the pattern takes this file in.
    return max(streams, key=lambda stream: any(column.sensor for column in stream.columns), default=None)


def _questions(stream: Stream | None, labelled: bool, tracks: list[str]) -> list[str]:
    lines: list[str] = []
    if stream is None:
        return lines
    if not any(column.sensor for column in stream.columns):
        row = ", ".join(stream.table.sample[0][:12]) if stream.table.sample else ""
        lines += _comment(
            f'{UNKNOWN}: name the columns (time, label, acc_x, gyro_x, ... or "-"). A row is: {row}'
        )
        lines += [f"# columns = {_toml(['-'] * len(stream.table.columns))}"]
    if stream.clock.column is None and stream.clock.factor is None:
        lines += [
            *_comment(f"{UNKNOWN}: no time column was found. Give the samples per second."),
            "# rate = 50",
        ]
    if not labelled and not stream.profile.device:
        lines += _comment(
            f"{UNKNOWN}: no labels were found. Put {{label}} in files, name a column, or give tracks."
        )
        example = max(tracks, key=lambda name: name.count("/"), default="labels/{subject}_{recording}.csv")
        lines += ['# label = "activity"', "# [labels]", f"# files = {_toml(example)}"]
    return lines


def _window_length(cohort: Cohort) -> float:
    """The longest that fits twice into a usual bout of the briefest class."""
    windows = cohort.windows()
    tracks = [recording.reference for recording in windows.recordings]
    seconds = np.concatenate([track.end_s - track.start_s for track in tracks])
    labels = np.concatenate([track.label for track in tracks])
    briefest = min(float(np.median(seconds[labels == label])) for label in np.unique(labels))
    length = next((length for length in _LENGTHS if 2 * length <= briefest), _LENGTHS[-1])
    return max(length, round(10 / windows.rate, 1))


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _comment(text: str) -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.wrap(printable, 108, initial_indent="# ", subsequent_indent="#   ")
