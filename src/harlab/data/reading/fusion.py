"""The steps from a recording's feeds to one even signal, shared by training and prediction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from harlab.data.limits import MAX_RATE_RATIO
from harlab.data.reading.channels import Term
from harlab.data.reading.feed import Feed
from harlab.data.reading.rows import RowReader
from harlab.data.timing.clock import Span
from harlab.data.timing.join import join
from harlab.data.timing.resample import Piece, resample
from harlab.errors import DataError

Recipe = Sequence[Sequence[Term]]  # for each channel, the columns that add up to it


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive samples of a recording."""

    signal: NDArray[np.float32]  # (samples, channels), SI units
    start_s: float  # from the recording's first sample
    continues: bool  # whether it follows the block before it with no gap


def open_readers(recipe: Recipe, *, labels: bool = False) -> list[RowReader]:
    """A reader for each stream in use. It reads whole sensors, since a unit shows in all three axes."""
    terms = [term for terms in recipe for term in terms]
    readers = []
    for stream in dict.fromkeys(term.stream for term in terms):
        used = {term.column for term in terms if term.stream is stream}
        sensors = {(column.device, column.sensor) for column in used if column.sensor}
        if not all(column.unit for column in used):
            sensors |= {
                (device, twin)
                for device, sensor in sensors
                if sensor == "linacc"
                for twin in ("gravity", "acc")
            }
        columns = [
            column for column in stream.columns if column in used or (column.device, column.sensor) in sensors
        ]
        readers.append(RowReader(stream, columns, labels=labels))
    return readers


def clock_shifts(feeds: Iterable[Feed]) -> dict[Feed, float]:
    """Seconds that put each feed on the clock of the first.

    Devices that count from their own start meet through the time of day, if all of them write it.
    """
    feeds = list(feeds)
    leads = {feed.columns[0].device: feed for feed in reversed(feeds)}
    if len(leads) > 1 and all(feed.stream.wall is not None for feed in leads.values()):
        walls = {device: (feed.wall_clock() or (0.0, False))[0] for device, feed in leads.items()}
        return {feed: walls[feed.columns[0].device] - walls[feeds[0].columns[0].device] for feed in feeds}
    return dict.fromkeys(feeds, 0.0)


def fuse(
    recipe: Recipe, spans: Mapping[Feed, Iterable[Span]], shifts: Mapping[Feed, float], rate: float
) -> Iterator[tuple[Block, Piece]]:
    """Blocks at `rate`, over the time that all the feeds share, each with the piece that it came from."""
    feeds = list(spans)
    for feed in feeds:
        if not 1 / MAX_RATE_RATIO <= rate * feed.pace.period <= MAX_RATE_RATIO:
            raise DataError(
                f"{feed.name} is at {1 / feed.pace.period:.4g} Hz, over {MAX_RATE_RATIO} times from "
                f"{rate:g} Hz. Check the rate and the time column's unit."
            )
    origin = min(feed.start + shifts[feed] for feed in feeds)
    order = [(feed.stream, column) for feed in feeds for column in feed.columns]
    rows = [[(order.index((term.stream, term.column)), term.sign) for term in terms] for terms in recipe]
    resampled = [resample(spans[feed], origin - shifts[feed], rate) for feed in feeds]
    end, shift = None, 0
    for piece in reduce(lambda lead, other: join(lead, other, rate), resampled):
        if piece.start + shift < (end or 0):  # The clock jumped back: go on a second after what came before.
            shift = (0 if end is None else end + max(round(rate), 1)) - piece.start
        signal = np.empty((piece.values.shape[1], len(rows)), np.float32)
        for at, ((row, _), *more) in enumerate(rows):
            signal[:, at] = (
                piece.values[row] + more[0][1] * piece.values[more[0][0]] if more else piece.values[row]
            )
        yield (
            Block(signal, (piece.start + shift) / rate, not piece.opens and piece.start + shift == end),
            piece,
        )
        end = piece.stop + shift
    if end is None and len(feeds) > 1:
        starts = "; ".join(
            f"{feed.name} starts at {feed.start + shifts[feed] - origin:.1f} s" for feed in feeds
        )
        raise DataError(
            f"These files share no time, so they cannot be joined: {starts}. "
            "Put their time columns on one clock, or use each device as a source of its own."
        )
