"""What is known of apps and devices whose headers say too little. The first profile that fits is used."""

import math
import re
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import pyarrow as pa

from harlab.data.reading.times import Clock, epoch_factor, is_text_time, parse_times
from harlab.data.vocabulary import G, read_heading, squash
from harlab.tables import NUMBER, Table

_ACC = ("acc_x", "acc_y", "acc_z")
_GYRO = ("gyro_x", "gyro_y", "gyro_z")
_RATE = re.compile(r"(?:rate|frequency|\bat)\W*(\d+(?:[.,]\d+)?) ?hz", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    # A file fits if it meets all of these that are given.
    has: str = ""  # column names, squashed and without units
    above: str = ""  # a pattern in the lines above the header
    headless: bool = False
    check: Callable[[Table], bool] | None = None
    # What then holds.
    columns: tuple[tuple[str, ...], ...] = ()  # names for a file with no header, one set for each width
    sensors: Mapping[str, str] = field(default_factory=dict)  # corrections, by the start of a column's name
    units: Mapping[str, str | float] = field(default_factory=dict)
    firm: bool = True  # False if other loggers write the same header, so that the study file may overrule
    sign: Literal["android", "ios", "by unit", ""] = ""  # by unit: only iOS writes g
    clock: Callable[[Table, Clock], Clock] | None = None
    axes: str = ""  # the sensor of the columns x, y and z
    device: str = ""  # which of an app's devices wrote the file
    spare: bool = False  # used only where no other file has the channel
    note: str = ""
    skip: int = 0  # rows at the top that look like data and are not
    events: bool = False  # a row for each event of any sensor: uneven times are true
    g_and_degrees: bool = False  # the usual units, unless the values show others
    bursts: bool = False  # empty lines at even distances part separate takes

    def fits(self, table: Table, names: set[str]) -> bool:
        return (
            names.issuperset(self.has.split())
            and re.search(self.above, table.preamble, re.IGNORECASE) is not None
            and not (self.headless and table.has_header)
            and (self.check is None or self.check(table))
        )


def stated_rate(table: Table) -> float | None:
    found = _RATE.search(table.preamble)
    return float(found[1].replace(",", ".")) or None if found else None


def _numbers(row: list[str]) -> list[float]:
    """NaN for a cell that is no number."""
    return [
        float(cell) if re.fullmatch(NUMBER, cell) else math.nan
        for cell in (c.lower().replace(",", ".") for c in row)
    ]


def _is_empatica(table: Table) -> bool:
    """A row of start times, then a row of rates, each the same for all three axes."""
    start, rate = [_numbers(row[:3]) for row in (*table.sample, [], [])[:2]]
    alike = len(start) == len(rate) == 3 and len(set(start)) == len(set(rate)) == 1
    return alike and epoch_factor(start[0]) == 1 and 0 < rate[0] < math.inf


def _is_axivity(table: Table) -> bool:
    """A date or a Unix time, then acceleration in g, and perhaps rotation."""
    rows = [row for row in table.sample if sum(map(bool, row)) in (4, 7)]
    if not rows or not (is_text_time(rows[0][0]) or epoch_factor(_numbers(rows[0])[0]) == 1):
        return False
    return statistics.median(math.hypot(*_numbers(row[1:4])) for row in rows) < 3


def _actigraph_clock(table: Table, clock: Clock) -> Clock:
    found = re.search(r"date format (\S+)", table.preamble)
    date = found[1] if found else "M/d/yyyy"
    for letters, code in (("y{4}", "%Y"), ("yy", "%y"), ("d+", "%d"), ("M{3}", "%b"), ("M+", "%m")):
        date = re.sub(letters, code, date)
    if clock.column is not None:
        stamp = table.sample[0][clock.column]
        spelling = f"{date} %H:%M:%S" + ".%f" * bool(re.search(r":\d\d\.\d", stamp))
        return clock if re.match(r"\d{4}-", stamp) else replace(clock, format=clock.format or spelling)
    start = re.search(r"Start Time ([\d:]+).*?Start Date ([\w/.-]+)", table.preamble, re.DOTALL)
    if not start:
        return clock
    seconds = parse_times(pa.array([f"{start[2]} {start[1]}"]), table.name, f"{date} %H:%M:%S")
    return replace(clock, start=float(seconds[0]))


def _empatica_clock(table: Table, clock: Clock) -> Clock:
    start, rate = (_numbers(row)[0] for row in table.sample[:2])
    return Clock(factor=1 / rate, start=start, zoned=True)


def _xsens_clock(table: Table, clock: Clock) -> Clock:
    """The packet counter shows what was dropped; SampleTimeFine, where it is filled, ticks at 10 kHz."""
    names = [squash(name) for name in table.columns]
    if clock.column is not None and names[clock.column] == "sampletimefine":
        return replace(clock, factor=1e-4, wrap=2**32)
    counters = [at for at, name in enumerate(names) if name in ("counter", "packetcounter")]
    if clock.column is None and counters and clock.factor:
        return replace(clock, column=counters[0], wrap=2**16)
    return clock


_TOOLBOX = Profile(
    "Physics Toolbox",
    has="gfx",
    sensors={"a": "linacc"},
    units={"acc": "g", "linacc": "m/s²", "gyro": "rad/s", "mag": "µT"},
    events=True,
)
_ARDUINO = Profile(
    "Arduino",
    has="ax ay az",
    check=lambda table: len(table.columns) in (3, 6, 9) and all(len(name) == 2 for name in table.columns),
    g_and_degrees=True,
    bursts=True,
)
SENSOR_LOGGER = Profile(
    "Sensor Logger",
    has="time secondselapsed",
    units={"acc": "m/s²", "linacc": "m/s²", "gravity": "m/s²", "gyro": "rad/s", "mag": "µT"},
)
PROFILES = (
    SENSOR_LOGGER,
    Profile("SensorLog", has="loggingtime", sign="ios"),
    Profile(
        "Core Motion",
        has="useraccelerationx",
        units={"linacc": "g", "gravity": "g", "gyro": "rad/s"},
        firm=False,
        sign="ios",
    ),
    _TOOLBOX,
    replace(_TOOLBOX, has="time ax at"),
    replace(_TOOLBOX, has="time ax atotal"),
    Profile(
        "Xsens MT Manager",
        has="accx",
        above=r"^//",
        check=lambda table: bool({"counter", "packetcounter"} & set(map(squash, table.columns))),
        units={"acc": "m/s²", "linacc": "m/s²", "gyro": "rad/s", "mag": "raw"},
        clock=_xsens_clock,
    ),
    Profile(
        "Movella DOT",
        has="sampletimefine",
        units={"acc": "m/s²", "linacc": "m/s²", "gyro": "deg/s", "mag": "raw"},
        clock=lambda table, clock: replace(clock, factor=1e-6, wrap=2**32),
    ),
    Profile(
        "ActiGraph",
        above=r"created by actigraph[\s\S]*epoch period \(hh:mm:ss\) 00:00:00",
        columns=(_ACC, ("time", *_ACC)),
        units={"acc": "g", "gyro": "deg/s", "mag": "µT"},
        clock=_actigraph_clock,
    ),
    Profile(
        "GENEActiv",
        above=r"device type\W+geneactiv",
        columns=(("time", *_ACC, "lux", "button", "temperature"),),
        units={"acc": "g"},
    ),
    Profile(
        "Empatica E4",
        headless=True,
        check=_is_empatica,
        columns=(_ACC,),
        units={"acc": G / 64},
        clock=_empatica_clock,
        skip=2,
    ),
    Profile(
        "Axivity",
        headless=True,
        check=_is_axivity,
        columns=(("time", *_ACC), ("time", *_ACC, *_GYRO)),
        units={"acc": "g", "gyro": "deg/s"},
        firm=False,
        note="With no header, it was read as Axivity writes: time, acc in g, then any gyro in deg/s.",
    ),
    _ARDUINO,
)
PLAIN = Profile("table")


def find_profile(table: Table) -> Profile:
    names = {squash(read_heading(name).slug) for name in table.columns}
    return next((profile for profile in PROFILES if profile.fits(table, names)), PLAIN)
