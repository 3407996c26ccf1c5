"""How sensors, axes, units, times and labels are spelt in headers."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

G = 9.80665
RAW = "raw"
SI = {"acc": "m/s²", "linacc": "m/s²", "gravity": "m/s²", "gyro": "rad/s", "mag": "µT"}
ACCELERATIONS = ("acc", "linacc", "gravity")

_ACCELERATION = {"ms2": 1.0, "mss": 1.0, "mps2": 1.0, "msec2": 1.0, "g": G, "mg": G / 1000, RAW: 1.0}
_DEGREES = dict.fromkeys(("degs", "dps", "degsec", "degreess", "degreespersecond"), math.pi / 180)
_ROTATION = {"rads": 1.0, "radsec": 1.0, "mdps": math.pi / 180e3, RAW: 1.0} | _DEGREES
_FIELD = {
    "ut": 1.0,
    "nt": 1e-3,
    "mt": 1e3,
    "t": 1e6,
    "g": 100.0,
    "gauss": 100.0,
    "mg": 0.1,
    "mgauss": 0.1,
    RAW: 1.0,
}
# Factors to SI, by sensor and squashed spelling.
UNITS = dict.fromkeys(ACCELERATIONS, _ACCELERATION) | {"gyro": _ROTATION, "mag": _FIELD}
SECONDS = {
    spelling: factor
    for factor, spellings in {
        86400.0: "days",
        3600.0: "h hr hrs hours",
        60.0: "min mins minutes",
        1.0: "s sec secs seconds",
        1e-3: "ms msec millis milliseconds",
        1e-6: "us usec micros microseconds",
        1e-9: "ns nanos nanoseconds",
    }.items()
    for spelling in spellings.split()
}

_ACC = "acc(?:e|l|el|eleration|elerometer)?"
_SENSORS = {
    "linacc": f"(?:l|lin|linear|free|body|(?:motion_?)?user)_?{_ACC}|{_ACC}_?lin(?:ear)?",
    "gravity": "(?:motion_?)?grav(?:ity)?",
    "acc": f"(?:total_?|accelerometer_?)?{_ACC}|g_?f(?:orce)?",
    "gyro": "gyr(?:o|oscope)?(?:_?rotation)?|(?:motion_?)?rotation_?rate"
    "|ang(?:ular)?_?(?:vel(?:ocity)?|rate)",
    "mag": "mag(?:n|netometer)?|(?:motion_?)?magnetic_?field|mafi",
}
_LETTERS = {"a": "acc", "g": "gyro", "w": "gyro", "m": "mag", "b": "mag"}
_SENSOR = "(?:" + "|".join(f"(?P<{name}>{spelling})" for name, spelling in _SENSORS.items()) + ")"
_AXIS = "(?P<axis>[xyz])(?:_?axis)?"
_FORMS = [
    re.compile(f"(?P<before>.*?_)??{form}(?P<after>_.*|\\d+)?")
    for form in (f"{_SENSOR}(?P<within>\\d+|_[a-z0-9_]+?(?=_))??_?{_AXIS}", f"{_AXIS}(?P<within>)_?{_SENSOR}")
]
_SHORT = re.compile(f"(?P<letter>[{''.join(_LETTERS)}])?_?{_AXIS}")
_NO_DEVICE = {"", "cal", "uncal", "raw", "ln", "wr", "axis", "value", "data"}
_OTHER_QUANTITY = re.compile("angular_acc|bias|offset|jerk|variance|accuracy|_std")

# Best first: the sensor's own clock, then any other.
_TIMES = (
    "sampletimefine|sensor(time|timestamp)|accelerometertimestamp(sincereboot)?",
    "epoch|unix(time)?|timestamps?|.*timestampunix(cal)?",
    "time|t|ts|datetime|millis|micros",
    "(seconds?|time)?elapsed(time|seconds)?|timesincestart(in)?|seconds",
    "(?!location|battery|activity).*(timestamp.*|time|epoch)|time.*|yyyymmdd.*|date",
)
_LABELS = ("labels?", "activity(label|name|id|code)?|class(label|name)?|annotation|exercise|gt")
_SUBJECTS = ("(subject|participant|user|person|patient)(id)?",)


@dataclass(frozen=True)
class Heading:
    """What a column's name says."""

    slug: str  # the name without its unit, in lower case with underscores
    unit: str = ""  # as written
    sensor: str = ""  # empty for a bare axis, and for columns that are no motion channel
    axis: str = ""
    place: str = ""  # the rest of the name, which may tell devices apart


@lru_cache(maxsize=4096)
def slug(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def squash(name: str) -> str:
    return slug(name).replace("_", "")


def squash_unit(unit: str) -> str:
    return squash(unit.replace("°", "deg")).replace("μ", "u")


@lru_cache(maxsize=4096)
def read_heading(name: str, unit: str = "") -> Heading:
    name = unicodedata.normalize("NFKC", name).strip()
    if bracket := re.fullmatch(r"(.+?)\s*[(\[](.*)[)\]]", name):
        name, unit = (name, unit) if bracket[2].lower() in ("x", "y", "z") else bracket.groups()
    unit = unit if squash_unit(unit) else ""
    words = slug(name).split("_")
    for count in () if unit else range(min(3, len(words) - 1), 0, -1):
        if squash_unit("".join(words[-count:])) in {*_ACCELERATION, *_ROTATION, *SECONDS, "ut"} - {RAW}:
            if SECONDS.get(words[-1], 1) > 1 and words[0] not in ("t", "time", "elapsed"):
                continue  # acc_x_min is a minimum
            words, unit = words[:-count], "/".join(words[-count:])
            break
    plain = "_".join(words)
    if short := _SHORT.fullmatch(plain):
        sensor = _LETTERS.get(short["letter"], "")
        if short["letter"] == "g" and squash_unit(unit) in _ACCELERATION:
            sensor = "gravity"
        return Heading(plain, unit, sensor, short["axis"])
    humps = slug(re.sub("(?<=[a-z])(?=[A-Z])", "_", name))
    found = next(filter(None, (form.fullmatch(text) for text in (plain, humps) for form in _FORMS)), None)
    if found is None or _OTHER_QUANTITY.search(plain):
        return Heading(plain, unit)
    rest = "_".join(found[part] or "" for part in ("before", "within", "after")).split("_")
    place = "_".join(word for word in rest if word not in _NO_DEVICE)
    return Heading(plain, unit, next(name for name in _SENSORS if found[name]), found["axis"], place)


def sensor_named(text: str) -> str:
    """The sensor that a file's name speaks of, or nothing."""
    found = re.search(f"(?<![a-z]){_SENSOR}(?![a-z])", slug(re.sub("(?<=[a-z])(?=[A-Z])", "_", text)))
    return next(name for name in _SENSORS if found[name]) if found else ""


def time_columns(headings: Sequence[Heading]) -> list[int]:
    return _ranked(headings, _TIMES)


def label_columns(headings: Sequence[Heading]) -> list[int]:
    return _ranked(headings, _LABELS)


def subject_columns(headings: Sequence[Heading]) -> list[int]:
    return _ranked(headings, _SUBJECTS)


def _ranked(headings: Sequence[Heading], spellings: tuple[str, ...]) -> list[int]:
    return list(_rank(tuple(heading.slug for heading in headings), spellings))


@lru_cache
def _rank(slugs: tuple[str, ...], spellings: tuple[str, ...]) -> list[int]:
    names = [name.replace("_", "") for name in slugs]
    found = (at for spelling in spellings for at, name in enumerate(names) if re.fullmatch(spelling, name))
    return list(dict.fromkeys(found))
