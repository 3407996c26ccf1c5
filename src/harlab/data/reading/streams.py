"""Work out from the top of a table which of its columns are channels, time and labels."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from harlab.data.plan import ReadOptions
from harlab.data.reading import sensor_logger
from harlab.data.reading.naming import Column, Headings, find_channels, first_cells, name_columns, position
from harlab.data.reading.profiles import PLAIN, SENSOR_LOGGER, Profile, find_profile, stated_rate
from harlab.data.reading.times import DAY, FACTORS, Clock, has_zone, is_text_time, is_time_of_day
from harlab.data.vocabulary import SECONDS, label_columns, sensor_named, squash, squash_unit, time_columns
from harlab.errors import DataError
from harlab.tables import MISSING, File, Table

_KINDS = re.compile("(sensor|device)(_?(type|name|id))?")


@dataclass(frozen=True, eq=False)
class Stream:
    """Columns of one table that share their rows."""

    table: Table
    file: File | None
    profile: Profile
    columns: tuple[Column, ...]
    clock: Clock
    wall: int | None  # a second time column, with the date and time of day
    label: int | None
    bare: bool  # whether the axes name no sensor, so that only gravity can show them to be acceleration
    sparse: bool  # whether many of the table's rows leave these columns empty


def describe(
    table: Table, options: ReadOptions, *, file: File | None = None, sensor: str = ""
) -> list[Stream]:
    """One stream, or one for each sensor where the sensors fill different rows."""
    profile, sensor = find_profile(table), sensor or sensor_named(file.name if file else "")
    if profile is SENSOR_LOGGER:
        profile = sensor_logger.profile_of(file)
    elif profile.headless and (sensor not in ("", "acc") or (options.columns and not profile.firm)):
        profile = PLAIN  # The numbers only happen to look like that device's.
    sensor = profile.axes or sensor
    headings, cells = name_columns(table, options, profile), first_cells(table)
    times = [at for at in time_columns(headings) if cells[at]]
    times = times or [at for at, cell in enumerate(cells[:1]) if ":" in cell and is_text_time(cell)]
    time = position(table, headings, options.time) if options.time else next(iter(times), None)
    label = _label(table, headings, options.label)
    clock = _clock(table, time, headings, options)
    clock = profile.clock(table, clock) if profile.clock and table.sample else clock
    dated = (at for at in times if at != time and is_text_time(cells[at]) and not is_time_of_day(cells[at]))
    wall = next((at for at in dated if ":" in cells[at]), None)
    found = find_channels(headings, sensor, tuple(profile.sensors.items()))
    columns = [column for column in found if column.at not in (time, label, *times)]
    motion = [headings[column.at] for column in columns if column.sensor]
    if motion:
        _refuse_interleaved(table, headings)
    bare = not sensor and any(not heading.unit and not heading.sensor for heading in motion)
    return [
        Stream(table, file, profile, tuple(group), clock, wall, label, bare, sparse=bool(key))
        for key, group in _by_rows(table, columns).items()
    ]


def _label(table: Table, headings: Headings, name: str | None) -> int | None:
    """Only some files of a recording need have the column that the study names."""
    if name is None:
        return next(iter(label_columns(headings)), None)
    named = any(
        squash(name) in (squash(own), squash(heading.slug))
        for own, heading in zip(table.columns, headings, strict=True)
    )
    return position(table, headings, name) if name and named else None


def _clock(table: Table, at: int | None, headings: Headings, options: ReadOptions) -> Clock:
    if at is None:
        own = stated_rate(table)
        rate = own or options.recorded_rate or options.rate
        return Clock(factor=1 / rate if rate else None, timed=own is not None)
    first = first_cells(table)[at]
    if is_text_time(first) or (options.time_format and not first.replace(".", "").isdigit()):
        wrap = DAY if is_time_of_day(first) else None
        return Clock(at, text=True, factor=1, format=options.time_format, wrap=wrap, zoned=has_zone(first))
    stated = SECONDS.get(squash_unit(headings[at].unit)) or SECONDS.get(headings[at].slug.split("_")[0])
    return Clock(at, factor=stated or FACTORS.get(options.time_unit or ""))


def _by_rows(table: Table, columns: list[Column]) -> dict[str, list[Column]]:
    """Part the sensors that leave many rows empty from those that fill them, whose key is empty."""
    cells = list(zip_longest(*table.sample, fillvalue=""))
    groups: dict[str, list[Column]] = {}
    sparse: dict[str, bool] = {}
    for column in columns:
        key = f"{column.device}.{column.sensor or column.name}"
        if key not in sparse:
            filled = [cell for own in cells[column.at :][:1] for cell in own if cell.lower() not in MISSING]
            sparse[key] = 4 * len(filled) < 3 * len(table.sample)
        groups.setdefault(key if sparse[key] else "", []).append(column)
    return groups or {"": []}


def _refuse_interleaved(table: Table, headings: Headings) -> None:
    for at, heading in enumerate(headings):
        if _KINDS.fullmatch(heading.slug) and len({row[at] for row in table.sample if at < len(row)}) > 1:
            raise DataError(
                f"{table.name}: the column {table.columns[at]!r} shows that rows of several sensors or "
                "devices are mixed. Give each its own columns or its own file."
            )
