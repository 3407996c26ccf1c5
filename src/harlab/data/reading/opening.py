"""Open whatever holds a recording as streams."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harlab.data.plan import ReadOptions
from harlab.data.reading import formats
from harlab.data.reading.streams import Stream, describe
from harlab.data.reading.takes import Part, Take
from harlab.data.vocabulary import sensor_named
from harlab.errors import DataError
from harlab.tables import FrameTable, Table

Item = str | os.PathLike[str] | pd.DataFrame | NDArray[Any]
Source = Item | Mapping[str, Item] | Take


def as_parts(source: Source, channels: Sequence[str], options: ReadOptions) -> tuple[Part, ...]:
    if isinstance(source, Take):
        return source.parts
    if isinstance(source, Mapping):
        own = {
            device: [name.rpartition(".")[2] for name in channels if name.startswith(f"{device}.")]
            for device in source
        }
        return tuple(_part(item, device, own[device] or channels, options) for device, item in source.items())
    return (_part(source, "", channels, options),)


def _part(item: Item, device: str, channels: Sequence[str], options: ReadOptions) -> Part:
    if isinstance(item, str | os.PathLike):
        return Part(str(item), Path(item), device)
    if isinstance(item, pd.DataFrame):
        return Part("The frame", FrameTable.of(item, "The frame"), device)
    array = np.asarray(item)
    names = options.columns if isinstance(options.columns, tuple) else ()
    names = names if array.shape[1:] == (len(names),) else tuple(channels)
    if array.ndim != 2 or array.shape[1] != len(names):
        raise DataError(
            f"The array has the shape {array.shape}. Give (samples, channels), with {', '.join(names)}."
        )
    return Part("The array", FrameTable.of(pd.DataFrame(array, columns=list(names)), "The array"), device)


def open_streams(parts: Sequence[Part], options: ReadOptions) -> tuple[list[Stream], list[tuple[str, str]]]:
    """The streams of a recording, with devices named, and the files that were passed over and why."""
    found: list[tuple[Stream, str]] = []
    skipped = []
    for part in parts:
        sensor = sensor_named(part.sensor)
        if isinstance(part.item, Table):
            found += [(stream, part.device) for stream in describe(part.item, options, sensor=sensor)]
            continue
        bundle = formats.is_bundle(part.item)
        for file in formats.members(part.item) if bundle else [part.item]:
            name = f"{part.name}/{file.name}" if bundle else part.name
            try:
                streams = describe(formats.open_recording(file, name), options, file=file, sensor=sensor)
                found += [(stream, part.device) for stream in streams]
            except DataError as error:
                # Apps put metadata and positions beside the files that are named after sensors.
                if not (bundle or part.sensor) or sensor or sensor_named(file.name):
                    raise
                skipped.append((name, str(error)))
    pairs = {(device, stream.profile.device) for stream, device in found if stream.profile.device}
    kinds = Counter(device for device, _ in pairs)
    return [_on_device(stream, device, kinds[device] > 1) for stream, device in found], skipped


def _on_device(stream: Stream, device: str, several: bool) -> Stream:
    """Name a column's device by the path, by the app where it has `several`, and by the column."""
    outer = [device, (stream.profile.device or "phone") * several]
    columns = [
        replace(column, device="_".join(filter(None, (*outer, column.device))).replace(".", "_"))
        for column in stream.columns
    ]
    return replace(stream, columns=tuple(columns))
