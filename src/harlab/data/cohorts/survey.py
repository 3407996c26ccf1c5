"""Decide from the headers alone which recordings and channels each source of a study has."""

from collections.abc import Sequence
from dataclasses import dataclass

from harlab.data.cohorts.checks import check_memory
from harlab.data.plan import DataPlan
from harlab.data.reading import formats
from harlab.data.reading.channels import Offer, default_channels, named_channels, on_devices
from harlab.data.reading.fusion import Recipe
from harlab.data.reading.opening import open_streams
from harlab.data.reading.pattern import natural
from harlab.data.reading.takes import Take
from harlab.errors import DataError, OptionError
from harlab.tables import find_column, fold


@dataclass(frozen=True, eq=False)
class Survey:
    channels: dict[str, list[str]]  # by source
    recipes: dict[Take, dict[str, Recipe]]  # of the sources that each recording can serve
    offers: dict[Take, Offer]


def survey(
    plan: DataPlan, takes: Sequence[Take], channels: Sequence[str] | None, notes: list[tuple[str, str]]
) -> Survey:
    """With `channels`, there is one source, "all", of just those."""
    offers = {}
    for take in takes:
        streams, skipped = open_streams(take.parts, plan.data)
        offers[take] = Offer(streams)
        if skipped and not streams:
            raise DataError(skipped[0][1])
        if plan.data.label and all(stream.label is None for stream in streams):
            find_column(streams[0].table, plan.data.label)  # For its message, which suggests a close name.
        notes += [
            (name, "It could not be read as a sensor's file and was passed over.") for name, _ in skipped
        ]
    devices = sorted({device for offer in offers.values() for device in offer.devices}, key=natural)
    wanted = {"all": on_devices(channels, devices)} if channels else _sources(plan, devices, offers)
    recipes: dict[Take, dict[str, Recipe]] = {take: {} for take in takes}
    most = max(len(take.parts) for take in takes)
    for source, names in wanted.items():
        refusals = []
        for take, offer in offers.items():
            recipe = [offer.terms(name) for name in names]
            missing = [name for name, terms in zip(names, recipe, strict=True) if not terms]
            if not missing:
                recipes[take][source] = recipe
                continue
            refusals.append(offer.refusal(", ".join(part.name for part in take.parts), missing))
            absent = {name.rpartition(".")[0] for name in missing}.isdisjoint(offer.devices)
            if not offer.motion or not (absent or (len(take.parts) < most and take.parts[0].sensor)):
                raise refusals[-1]
            notes.append(
                (
                    take.parts[0].name,
                    f"Left out of the source {source!r}, for want of a sensor's or device's file.",
                )
            )
        if len(refusals) == len(takes):
            raise refusals[0]
    check_memory(sum(_bytes(own) for own in recipes.values()))
    return Survey({"all": list(channels)} if channels else wanted, recipes, offers)


def _sources(plan: DataPlan, devices: list[str], offers: dict[Take, Offer]) -> dict[str, list[str]]:
    spelt = {fold(device): device for device in devices}
    chosen = {}
    for device in spelt.values():
        own = [offer for offer in offers.values() if device in offer.devices]
        entries = plan.data.channels
        chosen[device] = (
            named_channels(device, entries, devices) if entries else default_channels(device, own)
        )
    sources = {}
    for source, members in (plan.sources or {"all": tuple(spelt.values())}).items():
        if unknown := [member for member in members if fold(member) not in spelt]:
            there = f"The files have {', '.join(devices)}." if any(devices) else "Put {device} in data.files."
            raise OptionError(f"sources.{source} names the device {unknown[0]!r}, which no file has. {there}")
        sources[source] = [
            name for member in dict.fromkeys(map(fold, members)) for name in chosen[spelt[member]]
        ]
        if not sources[source]:
            take, offer = next(iter(offers.items()))
            raise offer.refusal(take.parts[0].name, ["acc", "gyro"])
    return sources


def _bytes(recipes: dict[str, Recipe]) -> float:
    """A low estimate of the memory for a recording's rows, from the size of its files."""
    total = 0.0
    for stream in {term.stream for recipe in recipes.values() for terms in recipe for term in terms}:
        if stream.file and stream.table.sample:
            line = max(sum(map(len, row)) + len(row) for row in stream.table.sample[:10])
            total += formats.size_of(stream.file) / line * 32
    return total
