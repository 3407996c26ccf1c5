"""Name a table's columns, and find the channels among them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from harlab.data.plan import ReadOptions
from harlab.data.reading.profiles import Profile
from harlab.data.vocabulary import UNITS, Heading, read_heading, slug, squash_unit
from harlab.errors import DataError
from harlab.tables import MISSING, Table, find_column, fold

Headings = tuple[Heading, ...]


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


def first_cells(table: Table) -> list[str]:
    """The first cell that holds something in each column."""
    return [
        next((row[at] for row in table.sample if at < len(row) and row[at].lower() not in MISSING), "")
        for at in range(len(table.columns))
    ]


def name_columns(table: Table, options: ReadOptions, profile: Profile) -> Headings:
    """The headings that the file, the profile and the `columns` key give."""
    count = width = len(table.columns)
    names: Sequence[str] = table.columns
    if not table.has_header:
        width = max((at + 1 for at, cell in enumerate(first_cells(table)) if cell), default=0)
        names = next((known for known in (*profile.columns, "xyz") if len(known) == width), ())
    units = [*table.units, *[""] * count]
    headings = tuple(map(read_heading, [*names, *[""] * (count - len(names))], units))
    if isinstance(options.columns, dict):
        headings = _renamed(table, headings, options.columns)
    elif options.columns:
        if len(options.columns) not in (width, count):
            raise DataError(
                f"{table.name} has {width} columns, but data.columns names {len(options.columns)}. "
                'Name each, with "-" for those to pass over.'
            )
        given = tuple(map(read_heading, [*options.columns, ""][:count], [one.unit for one in headings]))
        for own, new in zip(headings, given, strict=False) if table.has_header or profile.firm else ():
            if own.sensor and new.axis and (own.sensor, own.axis) != (new.sensor, new.axis):
                raise DataError(
                    f"{table.name} calls a column {own.slug} that data.columns calls {new.slug}. If the file "
                    f'is wrong, say so by name: columns = {{{new.slug} = "{own.slug}"}}.'
                )
        headings = given + headings[len(given) :]
    twice = Counter((heading.slug, heading.unit) for heading in headings if heading.axis).most_common(1)
    if twice and twice[0][1] > 1:
        raise DataError(
            f"{table.name} has several columns named {twice[0][0][0]!r}. Name all in data.columns."
        )
    return headings


def _renamed(table: Table, headings: Headings, names: Mapping[str, str]) -> Headings:
    chosen = {position(table, headings, theirs): name for name, theirs in names.items()}
    new = {at: read_heading(name, headings[at].unit) for at, name in chosen.items()}
    taken = {(heading.sensor, heading.axis, heading.place) for heading in new.values() if heading.sensor}
    return tuple(
        new.get(at, Heading("") if (own.sensor, own.axis, own.place) in taken else own)
        for at, own in enumerate(headings)
    )


def position(table: Table, headings: Headings, name: str) -> int:
    """The column of this name in the header or, failing that, with its unit left off."""
    named = [at for at, heading in enumerate(headings) if heading.slug == slug(name)]
    exact = fold(name) in map(fold, table.columns)
    return named[0] if named and not exact else table.columns.index(find_column(table, name))


@lru_cache(maxsize=256)
def find_channels(
    headings: Headings, hint: str, profile_sensors: tuple[tuple[str, str], ...]
) -> tuple[Column, ...]:
    """Every named column, motion channels first. `hint` is the sensor of axes that name none."""
    named = any(heading.sensor for heading in headings)
    sensors = {}
    for at, heading in enumerate(headings):
        known = next((sensor for start, sensor in profile_sensors if heading.slug.startswith(start)), "")
        if heading.axis and (heading.sensor or heading.unit or not named):
            sensors[at] = known or heading.sensor or _sensor_of_bare_axis(heading.unit, hint)
    # The rest of the names tells devices apart if a sensor comes twice, and never without a rest.
    places = {(sensor, headings[at].place) for at, sensor in sensors.items() if sensor}
    repeated = [sensor for sensor, count in Counter(sensor for sensor, _ in places).items() if count > 1]
    devices = bool(repeated) and not any((sensor, "") in places for sensor in repeated)
    columns: dict[str, Column] = {}
    # Of two columns for one channel, the plainer name wins, wherever it stands.
    for at, heading in sorted(enumerate(headings), key=lambda pair: (bool(pair[1].place), pair[1].slug)):
        sensor = sensors.get(at, "")
        column = Column(at, f"{sensor}_{heading.axis}", sensor, heading.unit, heading.place * devices)
        if not sensor or column.channel in columns:
            column = Column(at, heading.slug, unit=heading.unit)
        if column.name:
            columns.setdefault(column.channel, column)
    return tuple(sorted(columns.values(), key=_order))


def _order(column: Column) -> tuple[int, str, int]:
    return [*UNITS, ""].index(column.sensor), column.channel if column.sensor else "", column.at


def _sensor_of_bare_axis(unit: str, hint: str) -> str:
    if not unit:
        return hint or "acc"
    fitting = [sensor for sensor, units in UNITS.items() if squash_unit(unit) in units]
    return hint if hint in fitting or not fitting else fitting[0]
