"""Turn a table's chunks into complete rows, still in the file's own units."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harlab.data.reading.naming import Column
from harlab.data.reading.streams import Stream
from harlab.data.reading.times import parse_times
from harlab.data.timing.clock import BURST, LABEL, NUMBER, Rows, Times
from harlab.errors import DataError
from harlab.tables import Chunk

_WILD = 1e15  # Some loggers write the largest float for a missing value.


class RowReader:
    """Parses the top of a stream when it is made, and the rest as it is iterated, once.

    The attributes tell what has been met so far.
    """

    def __init__(self, stream: Stream, columns: Sequence[Column], *, labels: bool) -> None:
        if stream.table.sample and stream.clock.column is None and stream.clock.factor is None:
            raise DataError(
                f"{stream.table.name} has no time column that harlab knows. Under [data], name it with time, "
                "or give the samples per second with rate (on the command line, --rate)."
            )
        self.stream, self.columns = stream, tuple(columns)
        self._label = stream.label if labels else None
        self.labels: dict[str, int] = {"": 0}  # each spelling, with its code
        self.incomplete = 0  # rows
        self.cut = False  # whether the last line was
        self._count = self._bursts = self._turns = 0
        self._last = np.nan
        time, text = stream.clock.column, stream.clock.text
        numbers = [column.at for column in columns] + ([] if time is None or text else [time])
        texts = [at for at in (time if text else None, self._label) if at is not None]
        chunks = stream.table.chunks(numbers, texts)
        # Asking for two takes a short file to its end, and so closes it.
        self._chunks = chain(iter(list(islice(chunks, 2))), chunks)

    def __iter__(self) -> Iterator[Rows]:
        time, skip = self.stream.clock.column, self.stream.profile.skip
        for chunk in self._chunks:
            self.cut |= chunk.cut
            rows = self._rows(chunk)
            if skip:
                rows, skip = rows[np.flatnonzero(~np.isnan(rows.time))[skip:]], 0
            rows = self._complete(rows)
            if len(rows):
                time_of = rows.tags[NUMBER].astype(np.float64) if time is None else rows.time
                yield Rows(self._unwrapped(time_of), rows.values, rows.tags)

    def _rows(self, chunk: Chunk) -> Rows:
        clock = self.stream.clock
        with np.errstate(over="ignore"):
            values = np.array(chunk.numbers[: len(self.columns)], dtype=np.float32)
        tags = np.zeros((3, values.shape[1]), np.int32)
        if self._label is not None:
            tags[LABEL] = self._codes(chunk.texts[-1])
        if clock.text:
            return Rows(parse_times(chunk.texts[0], self.stream.table.name, clock.format), values, tags)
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
        self.incomplete += 0 if self.stream.sparse else int((~good & ~empty).sum())
        if self.stream.profile.bursts and _evenly_spaced(np.flatnonzero(empty)):
            rows.tags[BURST] += np.cumsum(empty)
            self._bursts = int(rows.tags[BURST, -1])
        return rows[np.flatnonzero(good)]

    def _unwrapped(self, time: Times) -> Times:
        wrap = self.stream.clock.wrap
        if wrap is None:
            return time
        turns = self._turns + np.cumsum(np.diff(time, prepend=self._last) < -0.9 * wrap)
        self._last, self._turns = time[-1], int(turns[-1])
        return time + turns * wrap


def _evenly_spaced(rows: NDArray[np.intp]) -> bool:
    distances = np.diff(rows, prepend=-1)
    distances = distances[distances > 1]
    return len(distances) > 1 and bool(np.mean(distances == np.median(distances)) > 0.5)
