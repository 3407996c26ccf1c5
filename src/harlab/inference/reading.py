"""Reading a new recording for a model, which remembers how its own study's files were read."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice

import numpy as np
import pandas as pd

from harlab.data import Block, ReadOptions, Source, Take, read_blocks
from harlab.data.reading.units import NO_GRAVITY
from harlab.errors import HarlabError
from harlab.models.signature import Signature

_PHYSICAL = ("rate", "recorded_rate", "units", "sign")  # the keys that hold whatever the columns are called


def overlaid(base: ReadOptions, given: ReadOptions | None) -> ReadOptions:
    """`base`, with the keys that `given` sets."""
    keys = given.model_dump(exclude_defaults=True) if given else {}
    if "rate" in keys:  # a model has its rate already, so this can only be the recording's
        keys.setdefault("recorded_rate", keys["rate"])
    return base.model_copy(update=keys | {"units": base.units | keys.get("units", {})})


def read_for(
    model: Signature, recording: Source, given: ReadOptions | None
) -> tuple[Iterator[Block], list[str]]:
    """The recording in the model's channels, units and rate, and notes that grow as it is read.

    A file or frame is taken to be like those of the model's study; failing that, like them in all but its
    columns; and else to describe itself. A way that shows gravity is preferred to one that does not.
    """
    ways, opened, failure = _ways(model, recording, given), [], None
    for options in (one for at, one in enumerate(ways) if one not in ways[:at]):
        notes = _assumptions(options, ways)
        blocks = read_blocks(
            recording, channels=model.channels, rate=model.rate, options=options, on_note=notes.append
        )
        try:
            opened.append((chain(list(islice(blocks, 1)), blocks), notes))
        except HarlabError as error:
            failure = error
            continue
        if not any(note.endswith(NO_GRAVITY) for note in notes):
            return opened[-1]
    if failure and not opened:
        raise failure
    return opened[0]


def _ways(model: Signature, recording: Source, given: ReadOptions | None) -> list[ReadOptions]:
    """Arrays, and frames with no time, are at the model's rate. A study's recordings are as it says."""
    items = list(recording.values()) if isinstance(recording, Mapping) else [recording]
    in_memory = all(isinstance(item, np.ndarray | pd.DataFrame) for item in items)
    plain = ReadOptions(rate=model.rate if in_memory else None)
    own = any(isinstance(item, np.ndarray | Take) for item in items)
    remembered = {} if own else model.reading.model_dump(exclude_defaults=True)
    physical = {key: value for key, value in remembered.items() if key in _PHYSICAL}
    return [overlaid(plain.model_copy(update=keys), given) for keys in (remembered, physical, {})]


def _assumptions(options: ReadOptions, ways: list[ReadOptions]) -> list[str]:
    def of_study(way: ReadOptions) -> str:
        keys = (key for key in (*_PHYSICAL, "time_unit") if getattr(way, key) != getattr(ways[-1], key))
        return ", ".join(f"{key} = {getattr(way, key)}" for key in keys)

    if keys := of_study(options):
        return [f"Where a file does not say otherwise, it is read as the model's study was: {keys}."]
    if keys := of_study(ways[1]):
        return [f"The recording does not fit the model's study ({keys}), and was read without those keys."]
    return []
