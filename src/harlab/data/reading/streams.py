"""Work out from a table's header which of its columns are channels, time and labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest

from harlab.data import vocabulary
from harlab.data.plan import ReadOptions
from harlab.data.reading import sensor_logger
from harlab.data.reading.profiles import SENSOR_LOGGER, Profile, find_profile, stated_rate
from harlab.data.reading.times import DAY, FACTORS, Clock, has_zone, is_text_time, is_time_of_day
from harlab.data.vocabulary import SECONDS, UNITS, Heading, read_heading, slug, squash_unit
from harlab.errors import DataError
from harlab.tables import MISSING, File, Table, find_column, fold

_KINDS = re.compile("(sensor|device)(_?(type|name|id))?")


@dataclass(frozen=True)
class Column:
    at: int
    name: str  # "acc_x", or the slug of a column that is no motion channel
    sensor: str = ""
    unit: str = ""  # as the header states it
    device: str = ""

    @property
    def channel(self) -> str:
        return f"{self.device}.{self.name}" if self.device else self.name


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
    device: str  # which device of an app's export wrote it
    spare: bool
    note: str
    sparse: bool = False  # whether other sensors have rows of their own in the table


def describe(
    table: Table, options: ReadOptions, *, file: File | None = None, sensor: str = ""
) -> list[Stream]:
    """One stream, or one for each sensor where the sensors fill different rows."""
    reading = sensor_logger.Reading(
        find_profile(table), sensor or vocabulary.sensor_named(file.name if file else "")
    )
    if reading.profile is SENSOR_LOGGER:
        reading = sensor_logger.read_name(file, sensor)
    profile = reading.profile
    headings = name_columns(table, options, profile)
    filled = _filled(table)
    times = [at for at in vocabulary.time_columns(headings) if filled[at]]
    time = position(table, headings, options.time) if options.time else next(iter(times), None)
    label = position(table, headings, options.label) if options.label else None
    if options.label is None:
        label = next(iter(vocabulary.label_columns(headings)), None)
    clock = _clock(table, time, headings, options)
    clock = profile.clock(table, clock) if profile.clock and table.sample else clock
    dated = [at for at in times if at != time and is_text_time(filled[at]) and not is_time_of_day(filled[at])]
    columns = _columns(headings, reading.sensor, tuple(profile.sensors.items()), table.name)
    columns = tuple(column for column in columns if column.at not in (time, label, *times))
    bare = not reading.sensor and any(c.sensor and not c.unit and not headings[c.at].sensor for c in columns)
    stream = Stream(
        table,
        file,
        profile,
        columns,
        clock,
        next(iter(dated), None),
        label,
        bare,
        reading.device,
        reading.spare,
        reading.note or ("" if options.columns or options.units else profile.note),
    )
    if any(column.sensor for column in columns):
        _refuse_interleaved(table, headings)
    groups = _by_rows(table, columns)
    return [replace(stream, columns=tuple(group), sparse=bool(key)) for key, group in groups.items()]


def name_columns(table: Table, options: ReadOptions, profile: Profile) -> tuple[Heading, ...]:
    """The headings that the file, the `columns` key or the profile gives."""
    names = list(table.columns if table.has_header else [""] * len(table.columns))
    units = (*table.units, *[""] * len(names))[: len(names)]
    width = (
        len(names)
        if table.has_header
        else max((at + 1 for at, cell in enumerate(_filled(table)) if cell), default=0)
    )
    own = next(
        (list(known) for known in profile.columns if len(known) == width and not table.has_header), None
    )
    if isinstance(options.columns, dict):
        for name, theirs in options.columns.items():
            if (
                slug(name) not in (heading.slug for heading in _headings(tuple(names), units))
                or theirs in names
            ):
                at = table.columns.index(find_column(table, theirs))
                unit = _headings(tuple(names), units)[at].unit
                names[at] = f"{name} ({unit})" if unit else name
    elif (
        options.columns
        and not (own and profile.firm)
        and not any(h.sensor for h in _headings(tuple(names), units))
    ):
        if len(options.columns) not in (width, len(names)):
            raise DataError(
                f"{table.name} has {width} columns, but data.columns names {len(options.columns)}. "
                'Name each, with "-" for those to pass over.'
            )
        names[: len(options.columns)] = options.columns
    elif own or (width == 3 and not table.has_header):
        names[:width] = own or ["x", "y", "z"]
    return _headings(tuple(names), units)


@lru_cache(maxsize=256)
def _headings(names: tuple[str, ...], units: tuple[str, ...]) -> tuple[Heading, ...]:
    return tuple(map(read_heading, names, units))


def _filled(table: Table) -> list[str]:
    """The first cell that holds something in each column."""
    return [
        next((row[at] for row in table.sample if at < len(row) and row[at].lower() not in MISSING), "")
        for at in range(len(table.columns))
    ]


def position(table: Table, headings: Sequence[Heading], name: str) -> int:
    named = [at for at, heading in enumerate(headings) if heading.slug == slug(name)]
    exact = fold(name) in map(fold, table.columns)
    return named[0] if named and not exact else table.columns.index(find_column(table, name))


def _clock(table: Table, at: int | None, headings: Sequence[Heading], options: ReadOptions) -> Clock:
    if at is None:
        rate = stated_rate(table) or options.recorded_rate or options.rate
        return Clock(factor=1 / rate if rate else None)
    first = _filled(table)[at]
    if is_text_time(first) or (options.time_format and not first.replace(".", "").isdigit()):
        wrap = DAY if is_time_of_day(first) else None
        return Clock(at, text=True, factor=1, format=options.time_format, wrap=wrap, zoned=has_zone(first))
    stated = SECONDS.get(squash_unit(headings[at].unit)) or SECONDS.get(headings[at].slug.split("_")[0])
    return Clock(at, factor=stated or FACTORS.get(options.time_unit or ""))


def _columns(
    headings: tuple[Heading, ...], hint: str, corrections: tuple[tuple[str, str], ...], name: str
) -> tuple[Column, ...]:
    twice = [
        text
        for (text, _), count in Counter((h.slug, h.unit) for h in headings if h.axis).items()
        if count > 1
    ]
    if twice:
        raise DataError(f"{name} has several columns named {twice[0]!r}. Name them all in data.columns.")
    return _assign(headings, hint, corrections)


@lru_cache(maxsize=256)
def _assign(
    headings: tuple[Heading, ...], hint: str, corrections: tuple[tuple[str, str], ...]
) -> tuple[Column, ...]:
    named = any(heading.sensor for heading in headings)
    sensors = {}
    for at, heading in enumerate(headings):
        corrected = next((new for start, new in corrections if heading.slug.startswith(start)), "")
        if heading.axis and (heading.sensor or heading.unit or not named):
            sensors[at] = corrected or heading.sensor or _sensor_of_bare_axis(heading.unit, hint)
    places = {(sensor, headings[at].place) for at, sensor in sensors.items() if sensor}
    repeated = {sensor for sensor, count in Counter(sensor for sensor, _ in places).items() if count > 1}
    devices = bool(repeated) and not any((sensor, "") in places for sensor in repeated)
    columns: dict[str, Column] = {}
    # Of two columns for one channel, the plainer name wins, wherever it stands.
    for at in sorted(range(len(headings)), key=lambda at: (bool(headings[at].place), headings[at].slug)):
        heading, sensor = headings[at], sensors.get(at, "")
        column = Column(
            at, f"{sensor}_{heading.axis}", sensor, heading.unit, heading.place if devices else ""
        )
        if not sensor or column.channel in columns:
            column = Column(at, heading.slug, unit=heading.unit)
        if column.name:
            columns.setdefault(column.channel, column)
    order = [*UNITS, ""]
    return tuple(
        sorted(
            columns.values(),
            key=lambda c: (order.index(c.sensor), c.device, c.name if c.sensor else "", c.at),
        )
    )


def _sensor_of_bare_axis(unit: str, hint: str) -> str:
    if not unit:
        return hint or "acc"
    fitting = [sensor for sensor, units in UNITS.items() if squash_unit(unit) in units]
    return hint if hint in fitting or not fitting else fitting[0]


def _by_rows(table: Table, columns: tuple[Column, ...]) -> dict[str, list[Column]]:
    """Part the sensors that leave many rows empty from those that fill them, which are under ""."""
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


def _refuse_interleaved(table: Table, headings: Sequence[Heading]) -> None:
    for at, heading in enumerate(headings):
        if _KINDS.fullmatch(heading.slug) and len({row[at] for row in table.sample if at < len(row)}) > 1:
            raise DataError(
                f"{table.name}: the column {table.columns[at]!r} shows that rows of several sensors or "
                "devices are mixed. Give each its own columns or its own file."
            )
