"""Read label tracks: tables of intervals or change points, also as Audacity, ELAN and BORIS write them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from harlab.data.plan import LabelsTable
from harlab.data.reading.times import (
    FACTORS,
    epoch_factor,
    has_zone,
    is_text_time,
    is_time_of_day,
    parse_times,
)
from harlab.data.vocabulary import SECONDS, read_heading, squash, squash_unit
from harlab.errors import DataError
from harlab.tables import File, find_column, fold, numbers, read_table, texts

# For each role, the names of its column, best first.
_ROLES = {
    "label": (
        "labels?",
        "behaviou?r",
        "activity(label|name|id)?|class|annotation(value)?|text|event|name|default",
    ),
    "start": (
        "(label)?(start|begin|onset|from|first)(time|sample|index)?.*",
        "time(stamp)?|t|datetime|sample|secondselapsed",
    ),
    "end": ("(label)?(end|stop|offset|last|finish)(time|sample|index)?.*|to",),
    "duration": ("duration.*",),
    "status": ("status|behaviou?rtype",),
    "tier": ("tier",),
    "subject": ("(subject|participant|user|person|patient)(id)?",),
    "recording": ("(recording|trial|session|experiment)(id)?",),
}


@dataclass(frozen=True, eq=False)
class Intervals:
    """The rows of a track. `start` and `end` are in seconds or in samples."""

    name: str
    rows: pd.DataFrame  # start, end, label, and perhaps subject and recording
    dated: bool  # whether times count from 1970
    zoned: bool  # whether that is in UTC
    notes: tuple[str, ...]


def read_track(file: File, name: str, plan: LabelsTable) -> Intervals:
    if file.suffix.lower() == ".eaf":
        raise DataError(f"{name} is ELAN's own file. In ELAN, use File > Export As > Tab-delimited Text.")
    frame = read_table(file)
    if not frame.attrs["has_header"]:
        frame = frame[frame.iloc[:, 0].astype(str) != "\\"]  # Audacity's frequency ranges
    roles = _roles(frame, plan, name)
    boris = squash(roles["label"]) in ("behavior", "behaviour")
    if boris and "subject" in roles and not plan.columns:
        roles["tier"] = roles.pop("subject")  # BORIS's subjects are those seen in one video.
    observations = [column for column in frame.columns if squash(column) == "observationid"]
    if observations and len(set(texts(frame, observations[0]))) > 1:
        roles.setdefault("recording", observations[0])
    if "tier" in roles:
        frame = _one_tier(frame, roles["tier"], plan.tier, name)
    start, dated, zoned = _times(frame, roles["start"], plan, name)
    rows = pd.DataFrame(
        {"start": start, "end": np.nan, "label": texts(frame, roles["label"])}, index=frame.index
    )
    for role in {"subject", "recording"} & roles.keys():
        rows[role] = texts(frame, roles[role])
    status = [fold(cell) for cell in texts(frame, roles["status"])] if "status" in roles else []
    if "end" in roles:
        rows["end"] = _times(frame, roles["end"], plan, name)[0] + (plan.unit == "samples")
    elif "duration" in roles:
        rows["end"] = start + _times(frame, roles["duration"], plan, name)[0]
    elif "start" in status:
        rows = _pair(rows, status, name)
    if "end" not in roles and "duration" not in roles and "start" not in status:
        rows = _until_next(rows)
    elif len(rows) and not status and (rows["start"] == rows["end"]).all():
        rows = _until_next(rows)  # Audacity's point labels
    for row in rows.index[~(rows["start"] <= rows["end"]) & (rows["label"] != "")][:1]:
        raise DataError(
            f"{name}, row {row}: the start or the end is missing, or the end comes first. Correct it."
        )
    points = int(((rows["start"] == rows["end"]) & (rows["label"] != "")).sum())
    notes = ["Events with no duration label no time."] * bool(points)
    return Intervals(name, rows[rows["start"] < rows["end"]], dated, zoned, tuple(notes))


def _roles(frame: pd.DataFrame, plan: LabelsTable, name: str) -> dict[str, str]:
    if plan.columns and isinstance(plan.columns, tuple) and len(plan.columns) != frame.shape[1]:
        raise DataError(f"{name} has {frame.shape[1]} columns, but labels.columns names {len(plan.columns)}.")
    if isinstance(plan.columns, tuple) and plan.columns:
        roles = {
            role: column for role, column in zip(plan.columns, frame.columns, strict=True) if role in _ROLES
        }
    else:
        roles = _by_name(frame) if frame.attrs["has_header"] else _by_shape(frame)
        given = plan.columns if isinstance(plan.columns, dict) else {}
        if unknown := given.keys() - _ROLES.keys():
            raise DataError(f"labels.columns has the unknown key {min(unknown)!r}. Use {', '.join(_ROLES)}.")
        roles |= {role: find_column(frame, column) for role, column in given.items()}
    if not {"label", "start"} <= roles.keys():
        raise DataError(
            f"{name}: its labels and times cannot be told apart ({', '.join(frame.columns[:12])}). Under "
            '[labels], name them, as in columns = ["start", "end", "label"] or columns = {label = "what"}.'
        )
    return roles


def _by_name(frame: pd.DataFrame) -> dict[str, str]:
    names = {column: squash(read_heading(column).slug) for column in frame.columns}
    found = {
        role: [
            column for spelling in spellings for column, name in names.items() if re.fullmatch(spelling, name)
        ]
        for role, spellings in _ROLES.items()
    }
    roles = {role: columns[0] for role, columns in found.items() if columns}
    rest = [
        column for column in frame.select_dtypes(exclude="number").columns if column not in roles.values()
    ]
    return {"label": rest[0]} | roles if len(rest) == 1 else roles  # ELAN names the column after its tier.


def _by_shape(frame: pd.DataFrame) -> dict[str, str]:
    """Audacity: start, end, label. ELAN: tier, participant, each time in one or more spellings, label."""
    timed = [
        column
        for column in frame.columns
        if all(re.fullmatch(r"[-\d.,:/ TZe+]+", cell) for cell in texts(frame, column) if cell)
        and any(texts(frame, column))
    ]
    words = [column for column in frame.columns if column not in timed and any(texts(frame, column))]
    if frame.shape[1] == 3 and len(timed) == 3:
        timed, words = timed[:2], timed[2:]
    if not timed or not words or (len(timed) > 2 and len(words) < 2):
        return {}
    spellings = max(len(timed) // (3 if len(timed) % 3 == 0 else 2), 1)
    roles = {"label": words[-1]} | dict(zip(("start", "end"), timed[::spellings], strict=False))
    return roles | ({"tier": words[0]} if len(words) > 1 else {})


def _one_tier(frame: pd.DataFrame, column: str, tier: str | None, name: str) -> pd.DataFrame:
    tiers = texts(frame, column)
    if tier is None and len(set(tiers)) <= 1:
        return frame
    chosen = [fold(cell) == fold(tier) for cell in tiers]
    if tier is None or not any(chosen):
        raise DataError(
            f"{name} has the tiers {', '.join(map(repr, sorted(set(tiers))))}. Choose one with labels.tier."
        )
    return frame[chosen]


def _times(
    frame: pd.DataFrame, column: str, plan: LabelsTable, name: str
) -> tuple[NDArray[np.float64], bool, bool]:
    cells = texts(frame, column)
    first = next(filter(None, cells), "")
    if is_text_time(first):
        if any(cell and not is_text_time(cell) for cell in cells):
            raise DataError(
                f"{name}: column {column!r} mixes times such as {first!r} with other cells. Write all alike."
            )
        return (
            parse_times(pa.array(cells), name, plan.time_format),
            not is_time_of_day(first),
            has_zone(first),
        )
    values = numbers(frame, column)
    if plan.unit == "samples":
        return values - plan.first_sample * (not squash(column).startswith("duration")), False, False
    if plan.unit is None and re.search("sample|index|frame", column, re.IGNORECASE):
        raise DataError(
            f'{name}: {column!r} may count samples. Under [labels], give unit = "samples" or "s".'
        )
    epoch = epoch_factor(float(np.nanmax(values, initial=0)))
    unit = read_heading(re.sub(r"(?i)ss\.ms(ec)?", "s", column)).unit  # ELAN's word for seconds
    stated = SECONDS.get(squash_unit(unit)) or FACTORS.get(plan.unit or "")
    factor = stated or epoch or 1.0
    return values * factor, factor == epoch, True


def _pair(rows: pd.DataFrame, status: list[str], name: str) -> pd.DataFrame:
    """Join each START of a behaviour to its next STOP."""
    opened: dict[str, int] = {}
    ends = np.array(rows["start"])
    for at, (label, state) in enumerate(zip(rows["label"], status, strict=True)):
        if state in ("start", "stop") and (label in opened) != (state == "stop"):
            raise DataError(
                f"{name}, row {rows.index[at]}: {label!r} has a {state.upper()} out of turn. Correct it."
            )
        if state == "start":
            opened[label], ends[at] = at, np.nan
        elif state == "stop":
            ends[opened.pop(label)] = ends[at]
    return rows.assign(end=ends).loc[[state != "stop" for state in status]]


def _until_next(rows: pd.DataFrame) -> pd.DataFrame:
    """Change points: each label lasts until the next of its recording, and the last until the end."""
    rows = rows.sort_values("start", kind="stable")
    keys = [rows[key] for key in ("subject", "recording") if key in rows] or [pd.Series(0, rows.index)]
    return rows.assign(end=rows.groupby(keys)["start"].shift(-1).fillna(np.inf))
