"""Choose the channels of a study, and find the columns that give each in a recording."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harlab.data.reading.naming import Column
from harlab.data.reading.streams import Stream
from harlab.data.vocabulary import UNITS, read_heading, slug
from harlab.errors import DataError
from harlab.tables import fold

# Whole acceleration and its two parts: any one follows from the other two.
_SUMS = {
    "acc": (("linacc", 1), ("gravity", 1)),
    "linacc": (("acc", 1), ("gravity", -1)),
    "gravity": (("acc", 1), ("linacc", -1)),
}


@dataclass(frozen=True)
class Term:
    stream: Stream
    column: Column
    sign: int = 1


class Offer:
    """The channels that the streams of one recording hold."""

    def __init__(self, streams: Sequence[Stream]) -> None:
        self.streams = streams
        self._terms: dict[tuple[bool, str, str], list[Term]] = {}
        for stream in streams:
            for column in stream.columns:
                key = stream.profile.spare, fold(column.device), column.name
                self._terms.setdefault(key, []).append(Term(stream, column))
        self.motion = [column for stream in streams for column in stream.columns if column.sensor]
        self.devices = list(
            dict.fromkeys(column.device for column in self.motion or [c for s in streams for c in s.columns])
        )

    def has(self, device: str, sensor: str) -> bool:
        """Whether the sensor has columns of its own."""
        return any((False, fold(device), f"{sensor}_{axis}") in self._terms for axis in "xyz")

    def terms(self, channel: str) -> list[Term]:
        """The columns whose sum is the channel, or none."""
        device, _, name = channel.rpartition(".")
        sensor, _, axis = name.rpartition("_")
        own = self._terms.get((False, fold(device), name), [])
        if len(own) > 1 and sensor in UNITS:
            raise DataError(
                f"{own[0].stream.table.name} and {own[1].stream.table.name} both hold {channel}. "
                "Tell them apart with {device} or {recording} in data.files, or give each as a recording."
            )
        if own:
            return own[:1]
        parts = [
            (self._terms.get((False, fold(device), f"{part}_{axis}")), sign)
            for part, sign in _SUMS.get(sensor, ())
        ]
        summed = [Term(found[0].stream, found[0].column, sign) for found, sign in parts if found]
        return summed if len(summed) == 2 else self._terms.get((True, fold(device), name), [])[:1]

    def refusal(self, name: str, missing: Iterable[str]) -> DataError:
        missing = list(missing)
        held = ", ".join(dict.fromkeys(column.channel for column in self.motion))
        if not held:
            columns = ", ".join(column for stream in self.streams[:1] for column in stream.table.columns[:12])
            return DataError(
                f"{name} has no motion channel that harlab knows (columns: {columns or 'none'}). "
                "Describe it under [data] with the keys columns, time or rate, and units; "
                "or name other inputs in channels."
            )
        hint = (
            "If they are in another file, put both in a folder of their own, or {sensor} in data.files. "
            "A study can also leave it out with data.exclude, or choose others with data.channels."
        )
        if any("acc_" in channel for channel in missing) and "acc_" in held:
            hint = "Acceleration with gravity (acc) and without (linacc) cannot stand in for each other."
        if {channel.rpartition(".")[0] for channel in missing}.isdisjoint(self.devices):
            hint = "Give each device's recording under its name, as DEVICE=PATH."
        return DataError(f"{name} lacks {', '.join(missing)}. It has {held}. {hint}")


def qualified(device: str, name: str) -> str:
    return f"{device}.{name}" if device else name


def on_devices(channels: Sequence[str], devices: Sequence[str]) -> list[str]:
    """A model's channels as a recording calls them. With one device each, either may leave it unnamed."""
    own = {channel.rpartition(".")[0] for channel in channels}
    if len(own) == 1 == len(devices) and "" in (*own, *devices):
        return [qualified(devices[0], channel.rpartition(".")[2]) for channel in channels]
    return list(channels)


def default_channels(device: str, offers: Sequence[Offer]) -> list[str]:
    """Acceleration, whole if the files have it and else in its parts, and the gyroscope."""

    def common(sensor: str) -> bool:
        return 2 * sum(offer.has(device, sensor) for offer in offers) > len(offers)

    def whole(offer: Offer) -> bool:
        return bool(offer.terms(qualified(device, "acc_x")))

    parts = common("linacc") and not common("acc")
    if parts and all(map(whole, offers)) and not all(offer.has(device, "gravity") for offer in offers):
        parts = False
    sensors = ["linacc", *["gravity"] * common("gravity")] if parts else ["acc"]
    present = {column.name for offer in offers for column in offer.motion if column.device == device}
    names = [f"{sensor}_{axis}" for sensor in (*sensors, "gyro") for axis in "xyz"]
    return [qualified(device, name) for name in names if name in present]


def named_channels(device: str, entries: Sequence[str], devices: Sequence[str]) -> list[str]:
    """The channels of one device that the `channels` key asks for. A sensor stands for its three axes."""
    names = []
    for entry in entries:
        prefix, _, rest = entry.partition(".")
        if rest and fold(prefix) in map(fold, devices):
            if fold(prefix) != fold(device):
                continue
            entry = rest
        heading = read_heading(entry)
        if slug(entry) in UNITS:
            names += [f"{slug(entry)}_{axis}" for axis in "xyz"]
        else:
            names.append(
                f"{heading.sensor}_{heading.axis}" if heading.sensor and not heading.place else heading.slug
            )
    return [qualified(device, name) for name in dict.fromkeys(names)]
