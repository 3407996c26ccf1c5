"""Reading a new recording for a model, which remembers how its own study's files were read."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice

import numpy as np
import pandas as pd

from harlab.data import Block, ReadOptions, Source, Take, read_blocks
from harlab.errors import HarlabError
from harlab.models.signature import Signature


def overlaid(base: ReadOptions, given: ReadOptions | None) -> ReadOptions:
    """`base`, with the keys that `given` sets."""
    keys = given.model_dump(exclude_defaults=True) if given else {}
    if "rate" in keys:  # a model has its rate already, so this can only be the recording's
        keys.setdefault("recorded_rate", keys["rate"])
    return base.model_copy(update=keys | {"units": base.units | keys.get("units", {})})


def read_for(
    model: Signature, recording: Source, given: ReadOptions | None, note: Callable[[str], object]
) -> Iterator[Block]:
    """The recording in the model's channels, units and rate.

    A file is taken to be like those of the model's study, unless it cannot be read that way. Arrays and
    frames with no time are taken to be at the model's rate, and a study's recordings as it describes them.
    """
    items = recording.values() if isinstance(recording, Mapping) else [recording]
    in_memory = all(isinstance(item, np.ndarray | pd.DataFrame) for item in items)
    plain = overlaid(ReadOptions(rate=model.rate if in_memory else None), given)
    like_study = plain if in_memory or isinstance(recording, Take) else overlaid(model.reading, given)

    def opened(options: ReadOptions) -> Iterator[Block]:
        blocks = read_blocks(
            recording, channels=model.channels, rate=model.rate, options=options, on_note=note
        )
        return chain(list(islice(blocks, 1)), blocks)

    if like_study == plain:
        return opened(plain)
    try:
        blocks = opened(like_study)
    except HarlabError:
        return opened(plain)
    kept = {key: value for key, value in like_study if value != getattr(plain, key) and key in _ASSUMED}
    if kept:
        keys = ", ".join(f"{key} = {value}" for key, value in kept.items())
        note(f"Where a file does not say otherwise, it is read as the model's study was: {keys}.")
    return blocks


_ASSUMED = ("rate", "recorded_rate", "units", "sign", "time_unit")
