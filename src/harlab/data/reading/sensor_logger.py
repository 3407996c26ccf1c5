"""Sensor Logger says what a file holds in its name, and the platform in a file beside it."""

import re
from dataclasses import replace
from typing import cast

from harlab.data.reading.profiles import SENSOR_LOGGER, Profile
from harlab.data.vocabulary import sensor_named, squash
from harlab.tables import File, fold, read_table, texts

_KINDS = re.compile(
    r"(watch|wrist)?(accelerometer|totalacceleration|gravity|gyroscope|magnetometer|motion|headphone)"
    r"(uncalibrated)?",
    re.IGNORECASE,
)


_NO_PLATFORM = 'With no Metadata.csv beside it, Android\'s sign was assumed; for an iPhone set sign = "ios".'


def beside(file: File, name: str) -> File | None:
    """The file of this name from the same recording. A prefix that the user gave all files is kept."""
    kind = _KINDS.search(file.name)
    wanted = fold(file.name[: kind.start() if kind else 0] + name)
    folder = cast(File, file.parent)
    return next((other for other in folder.iterdir() if fold(other.name).removesuffix(".gz") == wanted), None)


def profile_of(file: File | None) -> Profile:
    kind = _KINDS.search(file.name) if file else None
    if file is None or kind is None:
        return replace(SENSOR_LOGGER, units={})
    what, uncalibrated = squash(kind[2]), bool(kind[3])
    platform, standard = _metadata(file)
    flipped = platform == "ios" and not standard
    profile = replace(SENSOR_LOGGER, sign="ios" if flipped else "android" if platform else "")
    if what == "headphone":
        units = {**profile.units, "linacc": "g"} if flipped else profile.units
        return replace(profile, sensors={"acceleration": "linacc"}, units=units, device=what)
    if what == "motion":  # Apple's watch, which writes g unless it is told to write as Android does
        return replace(
            profile,
            sensors={"acceleration": "linacc"},
            units={"gyro": "rad/s"},
            sign="by unit",
            device="watch",
        )
    sensor = "linacc" if what == "accelerometer" and not uncalibrated else sensor_named(what)
    if sensor == "acc" and uncalibrated:
        profile = replace(profile, units={"acc": "g"} if flipped else {}, sign=profile.sign or "by unit")
    note = "" if profile.sign or sensor in ("gyro", "mag") else _NO_PLATFORM
    return replace(
        profile, axes=sensor, device="watch" if kind[1] else "phone", spare=uncalibrated, note=note
    )


def _metadata(file: File) -> tuple[str, bool]:
    """The platform, and whether the app was told to write Android's units and signs on iOS too."""
    found = beside(file, "Metadata.csv")
    if found is None:
        return "", False
    frame = read_table(found, as_text=True)
    facts = {fold(name): fold("".join(texts(frame, name)[:1])) for name in frame.columns}
    return facts.get("platform", ""), facts.get("standardisation") == "true"
