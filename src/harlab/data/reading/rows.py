"""Turn a table's chunks into complete rows, still in the file's own units."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harlab.data.reading.naming import Column
from harlab.data.reading.streams import Stream
from harlab.data.reading.times import parse_times
from harlab.data.timing.clock import BURST, LABEL, NUMBER, Rows, Times
from harlab.tables import Chunk

_WILD = 1e15  # Some loggers write the largest float for a missing value.


class RowReader:
    """Iterating reads the stream once. The attributes tell what has been met so far."""

    def __init__(self, stream: Stream, columns: Sequence[Column], *, labels: bool) -> None:
        self._stream, self._columns = stream, [column.at for column in columns]
        self._label = stream.label if labels else None
        self.labels: dict[str, int] = {"": 0}  # each spelling, with its code
        self.incomplete = 0  # rows
        self.cut = False  # whether the last line was
        self._count = self._bursts = self._turns = 0
        self._last = np.nan

    def __iter__(self) -> Iterator[Rows]:
        time, text = self._stream.clock.column, self._stream.clock.text
        numbers = self._columns + ([] if time is None or text else [time])
        texts = [at for at in (time if text else None, self._label) if at is not None]
        skip = self._stream.profile.skip
        for chunk in self._stream.table.chunks(numbers, texts):
            self.cut |= chunk.cut
            rows = self._rows(chunk)
            if skip:
                rows, skip = rows[np.flatnonzero(~np.isnan(rows.time))[skip:]], 0
            rows = self._complete(rows)
            if len(rows):
                time_of = rows.tags[NUMBER].astype(np.float64) if time is None else rows.time
                yield Rows(self._unwrapped(time_of), rows.values, rows.tags)

    def _rows(self, chunk: Chunk) -> Rows:
        clock = self._stream.clock
        with np.errstate(over="ignore"):
            values = np.array(chunk.numbers[: len(self._columns)], dtype=np.float32)
        tags = np.zeros((3, values.shape[1]), np.int32)
        if self._label is not None:
            tags[LABEL] = self._codes(chunk.texts[-1])
        if clock.text:
            return Rows(parse_times(chunk.texts[0], self._stream.table.name, clock.format), values, tags)
        # With no time column, a channel stands in until the rows have their numbers.
        return Rows(chunk.numbers[-1], values, tags)

    def _codes(self, cells: pa.Array) -> NDArray[np.int32]:
        coded = pc.dictionary_encode(cells, null_encoding="encode")
        codes = [
            self.labels.setdefault(name or "", len(self.labels)) for name in coded.dictionary.to_pylist()
        ]
        return np.array(codes, np.int32)[np.asarray(coded.indices.to_numpy(), np.int32)]

    def _complete(self, rows: Rows) -> Rows:
        """Number the samples, and keep those with all their values. An empty line is no sample."""
        first = self._count
        rows.tags[BURST] = self._bursts
        if not len(rows) or (
            -_WILD < rows.values.min() <= rows.values.max() < _WILD and np.isfinite(rows.time).all()
        ):
            self._count += len(rows)
            rows.tags[NUMBER] = np.arange(first, self._count)
            return rows
        good = (np.abs(rows.values) < _WILD).all(axis=0) & np.isfinite(rows.time)
        empty = np.isnan(rows.values).all(axis=0) & np.isnan(rows.time) & (rows.tags[LABEL] == 0)
        rows.tags[NUMBER] = first + np.cumsum(~empty) - 1
        self._count += int((~empty).sum())
        self.incomplete += 0 if self._stream.sparse else int((~good & ~empty).sum())
        if self._stream.profile.bursts and _evenly_spaced(np.flatnonzero(empty)):
            rows.tags[BURST] += np.cumsum(empty)
            self._bursts = int(rows.tags[BURST, -1])
        return rows[np.flatnonzero(good)]

    def _unwrapped(self, time: Times) -> Times:
        wrap = self._stream.clock.wrap
        if wrap is None:
            return time
        turns = self._turns + np.cumsum(np.diff(time, prepend=self._last) < -0.9 * wrap)
        self._last, self._turns = time[-1], int(turns[-1])
        return time + turns * wrap


def _evenly_spaced(rows: NDArray[np.intp]) -> bool:
    distances = np.diff(rows, prepend=-1)
    distances = distances[distances > 1]
    return len(distances) > 1 and bool(np.mean(distances == np.median(distances)) > 0.5)
