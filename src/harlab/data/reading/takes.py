"""Find a study's recordings, and which files belong together."""

import fnmatch
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harlab.data import vocabulary
from harlab.data.plan import DataPlan, DataTable
from harlab.data.reading import formats
from harlab.data.reading.naming import name_columns, position
from harlab.data.reading.pattern import Match, common_start, compile_pattern, match_files, natural
from harlab.data.reading.profiles import find_profile
from harlab.errors import DataError, OptionError
from harlab.tables import File, FrameTable, Table, fold, read_table, texts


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


def find_takes(plan: DataPlan) -> list[Take]:
    """The recordings of a study, in order of subject and name."""
    found = _included(match_files(plan.folder, plan.data.files, "data.files"), plan.data)
    spelling: dict[str, str] = {}  # S01 and s01 are one person.
    groups: dict[tuple[str, str, str, str], list[Part]] = defaultdict(list)
    for (match, item), rest in zip(found, _distinctions([match for match, _ in found]), strict=True):
        subject, label, recording, device, sensor = (match.fields.get(key, "") for key in _KEYS)
        subject = spelling.setdefault(fold(subject), subject)
        groups[subject, label, recording, rest].append(Part(match.name, item, device, sensor))
    _refuse_padded(list(spelling.values()))
    uses = Counter((subject, recording, rest) for subject, _, recording, rest in groups)
    takes = []
    for (subject, label, recording, rest), parts in groups.items():
        needs_label = uses[subject, recording, rest] > 1 or not (recording or rest)
        name = "-".join(filter(None, (label * needs_label, recording, rest))) or "1"
        takes.append(Take(subject, name, tuple(parts), label or None, recording or rest))
    return sorted(takes, key=lambda take: (natural(take.subject), natural(take.name)))


def unmatched_files(plan: DataPlan, takes: Sequence[Take]) -> list[str]:
    """Files that lie among the recordings and end as they do, but that nothing in the study file names."""
    named = (plan.data.files, plan.data.groups, plan.labels.files, plan.labels.offsets)
    patterns = [compile_pattern(re.split(r"[/\\]", one.strip())[-1], "A pattern") for one in named if one]
    places = {
        (part.item.parent, part.name.removesuffix(part.item.name), part.item.suffix.lower())
        for take in takes
        for part in take.parts
        if isinstance(part.item, Path) and part.item.suffix
    }
    return sorted(
        prefix + name
        for folder, prefix, suffix in places
        for name in (path.name for path in folder.iterdir())
        if name.lower().endswith(suffix)
        and not (formats.is_hidden(name) or any(pattern.fullmatch(name) for pattern in patterns))
    )


_KEYS = ("subject", "label", "recording", "device", "sensor")


def _refuse_padded(subjects: Sequence[str]) -> None:
    """One person under two names would be tested by a model that had learnt from them."""
    unpadded: dict[str, str] = {}
    for subject in subjects:
        if (other := unpadded.setdefault(re.sub(r"(?<!\d)0+(?=\d)", "", fold(subject)), subject)) != subject:
            raise DataError(
                f"The subjects {other!r} and {subject!r} differ only in leading zeros. Spell them alike if "
                "they are one person, and rename one if they are two."
            )


def _distinctions(matches: Sequence[Match]) -> list[str]:
    """For each file, what its wildcards add to the name of its recording.

    A wildcard that the sensors or devices never have in common, such as their rate, adds nothing, and
    neither does any beside {recording}. Files that would then take the same place go by how they differ.
    """
    slots = [tuple(fold(match.fields.get(key, "")) for key in _KEYS) for match in matches]
    kinds = {slot[3:] for slot in slots}
    shared = [
        len(kinds) == 1 or len(set(zip(values, (slot[3:] for slot in slots), strict=True))) > len(set(values))
        for values in zip(*(match.wild for match in matches), strict=True)
    ]

    def named(match: Match, used: Sequence[bool]) -> str:
        return "-".join(text for text, use in zip(match.wild, used, strict=True) if use and text)

    names = ["" if "recording" in match.fields else named(match, shared) for match in matches]
    for tell in (lambda match: named(match, shared), lambda match: match.name):
        places = defaultdict(list)
        for at, place in enumerate(zip(slots, names, strict=True)):
            places[place].append(at)
        for crowd in (crowd for crowd in places.values() if len(crowd) > 1):
            told = [tell(matches[at]) for at in crowd]
            head = len(common_start(told))
            tail = len(common_start([text[head:][::-1] for text in told]))
            for at, text in zip(crowd, told, strict=True):
                names[at] = "-".join(filter(None, (names[at], text[head : len(text) - tail])))
    return names


def _included(matches: Sequence[Match], data: DataTable) -> list[tuple[Match, File | Table]]:
    used = set()

    def kept(match: Match) -> bool:
        subject = fold(match.fields.get("subject", ""))
        hits = [
            e for e in data.exclude if fold(e) == subject or e == match.name or fnmatch.fnmatch(match.name, e)
        ]
        used.update(hits)
        return not hits

    found: list[tuple[Match, File | Table]] = []
    for match in filter(kept, matches):
        if "subject" in match.fields and not data.recording:
            found.append((match, match.path))
        else:
            found += [pair for pair in _split(match, data) if kept(pair[0])]
    if unused := [entry for entry in data.exclude if entry not in used]:
        raise OptionError(
            f"data.exclude holds {unused[0]!r}, which is no subject, nor a path like {matches[0].name!r}."
        )
    if not found:
        raise OptionError("data.exclude leaves no recording. Take something out of it.")
    return found


def _split(match: Match, data: DataTable) -> list[tuple[Match, Table]]:
    """Part a file that holds several subjects or recordings by its columns."""
    missing = OptionError(
        f"data.files has no {{subject}}, and {match.name} has no column of subjects. "
        "Put {subject} where the path names the person, or name the column with data.subject."
    )
    if formats.is_bundle(match.path) or match.path.suffix.lower() in formats.DECODERS:
        raise missing
    table = formats.open_recording(match.path, match.name)
    headings = name_columns(table, data, find_profile(table))
    given = {"subject": data.subject, "recording": data.recording}
    keys = {key: position(table, headings, name) for key, name in given.items() if name}
    if "subject" not in keys and "subject" not in match.fields:
        if not (named := vocabulary.subject_columns(headings)):
            raise missing
        keys["subject"] = named[0]
    frame = read_table(match.path)
    frame = frame.reindex(columns=table.columns) if frame.columns.is_unique else frame
    ids = {key: texts(frame, table.columns[at]) for key, at in keys.items()}
    if not all(map(all, ids.values())):
        raise DataError(f"{match.name}: some rows name no {' or '.join(keys)}. Fill them in.")
    split: list[tuple[Match, Table]] = []
    for values, rows in frame.groupby([np.array(cells) for cells in ids.values()], sort=False):
        fields = dict(zip(keys, map(str, values), strict=True))
        part = FrameTable.of(rows, f"{match.name} ({', '.join(fields.values())})")
        part = replace(part, has_header=table.has_header, units=table.units, preamble=table.preamble)
        split.append((replace(match, fields={**match.fields, **fields}), part))
    return split
