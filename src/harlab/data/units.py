"""Settle each sensor's unit, from what is stated and from the first values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harlab.data.plan import ReadOptions
from harlab.data.streams import Column, Stream
from harlab.data.vocabulary import ACCELERATIONS, RAW, SI, UNITS, G, squash_unit
from harlab.errors import DataError

MAX_ROTATION = 36.0  # rad/s; wearable gyroscopes end at 2000 deg/s, which is 34.9


@dataclass(frozen=True)
class Unit:
    sensor: str
    device: str
    name: str  # as read
    factor: float  # to SI, in Android's sign
    stated: bool
    gravity: bool | None = None  # whether acceleration shows gravity, where that is clear


def settle_units(
    stream: Stream, columns: Sequence[Column], head: NDArray[np.float32], rate: float, options: ReadOptions
) -> tuple[list[Unit], list[str]]:
    """A unit for each column, and notes on those that were guessed. `head` is (columns, rows)."""
    groups: dict[tuple[str, str], list[int]] = {}
    for at, column in enumerate(columns):
        groups.setdefault((column.device, column.sensor), []).append(at)
    units: dict[tuple[str, str], Unit] = {}
    notes = []
    # Gravity gives away the unit of the acceleration that lacks it, so it comes first.
    for device, sensor in sorted(groups, key=lambda key: key[1] == "linacc"):
        rows = groups[device, sensor]
        if not sensor:
            units[device, sensor] = Unit(sensor, device, "", 1.0, stated=True)
            continue
        level = _steady_norm(head[rows], rate) if sensor in ACCELERATIONS and len(rows) == 3 else None
        stated = _stated(stream, [columns[at] for at in rows], options)
        twin = units.get((device, "gravity")) or units.get((device, "acc"))
        unit = stated or _guess(stream, sensor, level, head[rows], twin)
        factor = UNITS[sensor][squash_unit(unit)] if isinstance(unit, str) else unit
        name = unit if isinstance(unit, str) else f"{unit:.6g} {SI[sensor]}"
        gravity = (
            None
            if level is None or name == RAW
            else _shows_gravity(stream, sensor, name, level * abs(factor))
        )
        if not stated and name != SI[sensor]:
            notes.append(f"{sensor} states no unit and was read as {name}, going by its values.")
        if sensor == "acc" and gravity is False:
            notes.append("acc shows no gravity. If it was taken out, name the columns linacc_x, _y and _z.")
        if sensor in ACCELERATIONS and _sign(stream, options, name) == "ios":
            factor = -factor
            notes.append("Acceleration was turned from iOS's sign to Android's.")
        units[device, sensor] = Unit(sensor, device, name, factor, bool(stated), gravity)
    return [units[column.device, column.sensor] for column in columns], list(dict.fromkeys(notes))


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
    keys = [sensor, "acc"] if sensor in ACCELERATIONS else [sensor]
    given = next(
        (options.units[key] for name in keys for key in (f"{device}.{name}", name) if key in options.units),
        None,
    )
    known = stream.profile.units.get(sensor)
    unit = (known or given) if stream.profile.firm else (given or known)
    if unit is None and headed and sensor != "mag":
        raise _ask(stream, sensor, f"is in {columns[0].unit!r}, which harlab does not know")
    return RAW if unit is None and headed else unit


def _guess(
    stream: Stream, sensor: str, level: float | None, values: NDArray[np.float32], twin: Unit | None
) -> str:
    if sensor == "gyro":
        fastest = float(np.abs(values).max())
        if fastest > 100 * MAX_ROTATION:
            raise _ask(stream, sensor, f"reaches {fastest:.0f}, which is neither rad/s nor deg/s")
        return "deg/s" if np.count_nonzero(np.abs(values) > MAX_ROTATION) > 2 else SI[sensor]
    if sensor == "linacc":
        return twin.name if twin and squash_unit(twin.name) in UNITS[sensor] else SI[sensor]
    if level is None:
        return SI[sensor]
    if 0.6 < level < 1.4 or 850 < level < 1150:
        return "g" if level < 2 else "mg"
    if level > 3 * G:
        raise _ask(stream, sensor, f"has a norm near {level:.0f}, so it is neither in m/s² nor in g")
    if stream.bare and level < G / 2:
        raise DataError(
            f"{stream.table.name}: x, y and z name no sensor, and show no gravity. Put the sensor in the "
            'file\'s name, or say which it is, as in columns = {gyro_x = "x", gyro_y = "y", gyro_z = "z"}.'
        )
    return SI[sensor]


def _steady_norm(values: NDArray[np.float32], rate: float) -> float:
    """The usual norm of a vector's mean over one second: gravity if it is there, else nearly nothing."""
    size = min(values.shape[1], max(round(rate), 8))
    seconds = values[:, : values.shape[1] // size * size].reshape(3, -1, size).astype(np.float64)
    steady = np.sqrt((seconds.mean(axis=2) ** 2).sum(axis=0))
    whole = np.sqrt((seconds**2).sum(axis=0).mean(axis=1))
    steady = np.sort(np.where(steady > 0.35 * whole, steady, 0))
    return float(steady[len(steady) // 2])


def _shows_gravity(stream: Stream, sensor: str, unit: str, level: float) -> bool | None:
    if level > 4 * G or (sensor == "gravity" and 0 < level < G / 2):
        raise DataError(
            f"{stream.table.name}: read as {unit}, {sensor} has a steady norm of {level:.3g} m/s², where "
            "gravity gives 9.8. Correct the unit in the header or in data.units."
        )
    if sensor == "linacc" and 0.85 * G < level < 1.15 * G:
        raise DataError(
            f"{stream.table.name}: the acceleration is named as free of gravity, but holds it. "
            'Name it as whole, as in columns = {acc_x = "its name", ...}.'
        )
    return True if level > G / 2 else False if level < G / 5 else None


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
