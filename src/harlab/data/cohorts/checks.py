"""Faults that show only when the files of a study are compared."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from harlab.data.audit import some
from harlab.data.limits import MAX_STUDY_BYTES
from harlab.data.reading.feed import Feed
from harlab.data.reading.takes import Take
from harlab.data.reading.units import Unit
from harlab.data.vocabulary import RAW, SI
from harlab.errors import DataError


def check_memory(needed: float) -> None:
    if needed > MAX_STUDY_BYTES:
        raise DataError(
            f"This study would hold {needed / 2**30:.0f} GB of signal; the limit is "
            f"{MAX_STUDY_BYTES >> 30} GB. Use fewer files, channels or sources, or a lower data.rate."
        )


def check_units(feeds: Iterable[Feed]) -> None:
    """Refuse files whose units or gravity disagree in a way that cannot be converted."""
    seen: dict[tuple[str, str], dict[Unit, str]] = {}
    for feed in feeds:
        for unit in feed.units:
            seen.setdefault((unit.device, unit.sensor), {}).setdefault(unit, feed.name)
    for (_, sensor), files in seen.items():
        _check_sensor(sensor, files)


def _check_sensor(sensor: str, files: Mapping[Unit, str]) -> None:
    def file_where(holds: Callable[[Unit], object]) -> str | None:
        return next((file for unit, file in files.items() if holds(unit)), None)

    guessed = [unit for unit in files if not unit.stated and unit.name != SI.get(sensor)]
    unsure = file_where(lambda unit: not unit.stated and unit.name == SI.get(sensor) and not unit.gravity)
    if guessed and unsure and sensor != "linacc":
        raise DataError(
            f"{sensor} states no unit. In {files[guessed[0]]} its values show {guessed[0].name}, but in "
            f'{unsure} they do not. Under [data], give it, as in units = {{{sensor} = "{guessed[0].name}"}}; '
            "if the files differ, put each one's unit in its header."
        )
    whole, free = file_where(lambda unit: unit.gravity), file_where(lambda unit: unit.gravity is False)
    if sensor == "acc" and whole and free:
        raise DataError(
            f"acc holds gravity in {whole}, but not in {free}. The two cannot be mixed: export them alike, "
            "check the second's unit, or leave it out with data.exclude."
        )
    raw, known = file_where(lambda unit: unit.name == RAW), file_where(lambda unit: unit.name != RAW)
    if raw and known:
        raise DataError(
            f"{sensor} is in counts in {raw}, but not in {known}. Give a count's size in data.units."
        )


def check_copies(prints: Iterable[tuple[Take, str, Sequence[str]]], *, refuse: bool) -> list[str]:
    """Refuse subjects who share a recording, and note copies within a subject.

    Each entry is a recording, one of its files and that file's fingerprints.
    """
    owners: dict[str, tuple[Take, str]] = {}
    shared: dict[tuple[str, str], dict[Take, tuple[str, str]]] = {}
    repeats = []
    for take, file, digests in prints:
        for first, original in dict.fromkeys(owners[digest] for digest in digests if digest in owners):
            if take.subject != first.subject:
                shared.setdefault((first.subject, take.subject), {}).setdefault(take, (original, file))
            elif take is not first:
                repeats.append(file)
        owners.update(dict.fromkeys(set(digests).difference(owners), (take, file)))
    repeated = (
        "The values repeat another recording of the subject. Both count, unless data.exclude names one."
    )
    notes = [f"{some(repeats, 'files')}: {repeated}"] if repeats else []
    if shared:
        lines = [
            f"  {one} and {other} share {len(pairs)}, such as {' and '.join(next(iter(pairs.values())))}"
            for (one, other), pairs in shared.items()
        ]
        later = ", ".join(f'"{subject}"' for subject in sorted({other for _, other in shared}))
        notes.append(
            "Subjects share recordings, so a model would be tested on what it was trained on:\n"
            + "\n".join(lines[:10])
            + f"\nUnder [data], leave out the copies by path, or their subjects with exclude = [{later}]."
        )
        if refuse:
            raise DataError(notes[-1])
    return notes
