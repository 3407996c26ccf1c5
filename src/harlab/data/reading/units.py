"""Settle each sensor's unit, from what is stated and from the first values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harlab.data.plan import ReadOptions
from harlab.data.reading.naming import Column
from harlab.data.reading.streams import Stream
from harlab.data.timing.clock import middle
from harlab.data.vocabulary import ACCELERATIONS, RAW, SI, UNITS, G, squash_unit
from harlab.errors import DataError

NO_GRAVITY = "acc shows no gravity. If that was taken out, name its columns linacc."

_MAX_ROTATION = 36.0  # rad/s; wearable gyroscopes end at 2000 deg/s, which is 34.9
# Past the range of any wearable sensor (400 g, 7000 deg/s), a value is a logger's code for an error.
_POSSIBLE = dict.fromkeys(ACCELERATIONS, 400 * G) | {"gyro": 122.0}

_CODES = (999, 9999, 99999)  # that loggers write for a missing value

Values = NDArray[np.float32]


@dataclass(frozen=True)
class Unit:
    sensor: str
    device: str
    name: str  # as read
    factor: float  # to SI, in Android's sign
    stated: bool
    gravity: bool | None = None  # whether acceleration shows gravity, where that is clear


@dataclass(frozen=True)
class _Norms:
    """Usual sizes of an acceleration, in the file's unit."""

    steady: float  # of its mean over a second: gravity if that is there, and else 0
    whole: float

    @classmethod
    def of(cls, values: Values, rate: float) -> "_Norms":
        size = min(values.shape[1], max(round(rate), 8))
        seconds = values[:, : values.shape[1] // size * size].reshape(3, -1, size).astype(np.float64)
        steady = np.sqrt((seconds.sum(axis=2) ** 2).sum(axis=0)) / size
        whole = np.sqrt(np.einsum("ijk,ijk->j", seconds, seconds) / size)
        return cls(middle(steady * (steady > 0.35 * whole)), middle(whole))


def settle_units(
    stream: Stream, columns: Sequence[Column], head: Values, rate: float, options: ReadOptions
) -> tuple[list[Unit], list[str]]:
    """A unit for each column, and notes on what was guessed. `head` is (columns, rows)."""
    groups: dict[tuple[str, str], list[int]] = {}
    for at, column in enumerate(columns):
        groups.setdefault((column.device, column.sensor), []).append(at)
    units: dict[str, dict[str, Unit]] = {
        device: {"": Unit("", device, "", 1.0, True)} for device, _ in groups
    }
    notes = []
    # Gravity gives away the unit of the sensors that lack it, so it comes first.
    for device, sensor in sorted(
        (key for key in groups if key[1]), key=lambda key: key[1] in ("linacc", "gyro")
    ):
        values, others = head[groups[device, sensor]], units[device]
        norms = _Norms.of(values, rate) if sensor in ACCELERATIONS and len(values) == 3 else None
        stated = _stated(stream, [columns[at] for at in groups[device, sensor]], options)
        unit = stated or _guess(stream, sensor, norms, values, others)
        factor = _factor(sensor, unit)
        name = unit if isinstance(unit, str) else f"{unit:.6g} {SI[sensor]}"
        gravity = _shows_gravity(stream, sensor, name, norms, abs(factor)) if norms and name != RAW else None
        flipped = sensor in ACCELERATIONS and _sign(stream, options, name) == "ios"
        doubtful = name != SI[sensor] or any(
            not other.stated and other.factor != 1 for other in others.values()
        )
        overruled = _factor(sensor, _given(options, device, sensor) or unit) != factor
        found = {
            f"{sensor} states no unit and was read as {name}, going by its values.": doubtful and not stated,
            NO_GRAVITY: sensor == "acc" and gravity is False,
            f"{sensor} was read as {name}, which the file shows, whatever units says.": overruled,
            "Acceleration was turned from iOS's sign to Android's.": flipped,
        }
        notes += [note for note, holds in found.items() if holds]
        others[sensor] = Unit(sensor, device, name, -factor if flipped else factor, bool(stated), gravity)
    return [units[column.device][column.sensor] for column in columns], list(dict.fromkeys(notes))


def check_rotation(name: str, units: Sequence[Unit], values: Values) -> None:
    """Refuse later rows that disprove rad/s, which a calm start could not."""
    assumed = [
        at for at, unit in enumerate(units) if unit.sensor == "gyro" and not unit.stated and unit.factor == 1
    ]
    if np.count_nonzero(np.abs(values[assumed]) > 1.5 * _MAX_ROTATION) > 10:
        raise DataError(
            f"{name}: gyro states no unit, and after a calm start it is too fast for rad/s. "
            'Under [data], give units = {gyro = "deg/s"}, or its true unit.'
        )


def impossible_rows(name: str, units: Sequence[Unit], values: Values) -> NDArray[np.intp]:
    """The rows of SI values that no sensor can have measured. Many of them show a wrong unit."""
    limits = np.array([np.inf if unit.name == RAW else _POSSIBLE.get(unit.sensor, np.inf) for unit in units])
    beyond = np.flatnonzero(np.maximum(values.max(axis=1), -values.min(axis=1)) > limits)
    if not len(beyond):
        return beyond
    wrong = np.abs(values[beyond]) > limits[beyond, None]
    for at, own in zip(beyond.tolist(), wrong, strict=True):
        if len(np.unique(values[at, own])) > 10:
            sensor = units[at].sensor
            raise DataError(
                f"{name}: read as {units[at].name}, {sensor} reaches {np.abs(values[at]).max():.0f} "
                f"{SI[sensor]}, which no wearable sensor does. Correct the unit in the header or in "
                "data.units."
            )
    return np.flatnonzero(wrong.any(axis=0))


def _factor(sensor: str, unit: str | float) -> float:
    return UNITS[sensor][squash_unit(unit)] if isinstance(unit, str) else unit


def _given(options: ReadOptions, device: str, sensor: str) -> str | float | None:
    names = [sensor, "acc"] if sensor in ACCELERATIONS else [sensor]
    keys = [key for name in names for key in (f"{device}.{name}", name)]
    return next((options.units[key] for key in keys if key in options.units), None)


def _stated(stream: Stream, columns: list[Column], options: ReadOptions) -> str | float | None:
    """The header's unit, else a device's, else the study file's, else that of a likely device."""
    sensor, device = columns[0].sensor, columns[0].device
    headed = {squash_unit(column.unit): column.unit for column in columns if column.unit}
    if len(headed) > 1:
        raise DataError(
            f"{stream.table.name}: the axes of {sensor} have different units. Correct the header."
        )
    if headed.keys() & UNITS[sensor].keys():
        return next(iter(headed.values()))
    given = _given(options, device, sensor)
    known = stream.profile.units.get(sensor)
    unit = (known or given) if stream.profile.firm else (given or known)
    if unit is None and headed and sensor != "mag":
        raise _ask(stream, sensor, f"is in {columns[0].unit!r}, which harlab does not know")
    return RAW if unit is None and headed else unit


def _guess(
    stream: Stream, sensor: str, norms: _Norms | None, values: Values, others: Mapping[str, Unit]
) -> str:
    twin = others.get("gravity") or others.get("acc")
    if sensor == "gyro":
        speeds = np.abs(values[~np.isin(np.abs(values), _CODES)])
        if speeds.max(initial=0) > 120 * _MAX_ROTATION:
            raise _ask(stream, sensor, f"reaches {speeds.max():.0f}, which is neither rad/s nor deg/s")
        usual = stream.profile.g_and_degrees and twin and twin.name == "g"
        return "deg/s" if usual or np.count_nonzero(speeds > _MAX_ROTATION) > 2 else SI[sensor]
    if sensor == "linacc" and twin and squash_unit(twin.name) in UNITS[sensor]:
        return twin.name
    if norms is None or sensor == "linacc":
        return SI[sensor]
    if 0.6 < norms.steady < 1.4 or (stream.profile.g_and_degrees and 0.6 < norms.whole < 2.5):
        return "g"
    if 850 < norms.steady < 1150:
        return "mg"
    if norms.steady > 3 * G or norms.whole > 10 * G:
        raise _ask(stream, sensor, f"has a norm near {norms.whole:.0f}, so it is neither in m/s² nor in g")
    if stream.bare and norms.steady < G / 2:
        raise DataError(
            f"{stream.table.name}: x, y and z name no sensor, and show no gravity. Put the sensor in the "
            'file\'s name, or say which it is, as in columns = {gyro_x = "x", gyro_y = "y", gyro_z = "z"}.'
        )
    return SI[sensor]


def _shows_gravity(stream: Stream, sensor: str, unit: str, norms: _Norms, factor: float) -> bool | None:
    steady, whole = norms.steady * factor, norms.whole * factor
    if steady > 4 * G or (sensor == "gravity" and 0 < whole < G / 2):
        raise DataError(
            f"{stream.table.name}: read as {unit}, {sensor} has a norm near {whole:.3g} m/s², where "
            "gravity gives 9.8. Correct the unit in the header or in data.units."
        )
    if sensor == "linacc" and 0.85 * G < steady < 1.15 * G:
        raise DataError(
            f"{stream.table.name}: the acceleration is named as free of gravity, but holds it. "
            'Name it as whole, as in columns = {acc_x = "its name", ...}.'
        )
    # A limb that swings fast hides gravity from the mean, but not from the norm.
    return True if steady > G / 2 else False if whole < 0.7 * G else None


def _sign(stream: Stream, options: ReadOptions, unit: str) -> str:
    known, given = stream.profile.sign, options.sign
    if known == "by unit":
        return given or ("ios" if unit == "g" else "android")
    return ((known or given) if stream.profile.firm else (given or known)) or "android"


def _ask(stream: Stream, sensor: str, fact: str) -> DataError:
    return DataError(
        f"{stream.table.name}: {sensor} {fact}. Under [data], give its unit or the {SI[sensor]} of one "
        f'count, as in units = {{{sensor} = 0.01}}, or keep the counts with units = {{{sensor} = "raw"}}.'
    )
