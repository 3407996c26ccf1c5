"""One pass over a stream: from cells to spans of SI values on a repaired clock."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harlab.data import clock
from harlab.data.clock import BURST, LABEL, NUMBER, Pace, Rows, Span
from harlab.data.limits import MAX_RATE, MIN_RATE
from harlab.data.plan import ReadOptions
from harlab.data.streams import Column, Stream
from harlab.data.times import FACTORS, epoch_factor, guess_unit, has_zone, parse_times
from harlab.data.units import MAX_ROTATION, settle_units
from harlab.errors import DataError
from harlab.tables import Chunk

HEAD_ROWS = 1 << 14  # from which the units and the pace are settled
_WILD = 1e15  # Some loggers write the largest float for a missing value.
_MARGIN = 6000  # rows; holds the longest low-pass filter that the limits allow


class Feed:
    """Reads the top of a stream when it is made, and the rest as `spans` is consumed."""

    def __init__(
        self, stream: Stream, columns: Sequence[Column], options: ReadOptions, *, labels: bool = False
    ) -> None:
        self.stream, self.columns, self.name = stream, tuple(columns), stream.table.name
        self.labels: dict[str, int] = {"": 0}  # each spelling met, with its code
        self.samples = self.dropped_rows = self.gaps = self.clock_jumps = 0
        self.gap_s = 0.0
        self.notes = [stream.note] if stream.note and options.sign is None else []
        self._label = stream.label if labels else None
        self._clock = stream.clock
        if self._clock.column is None and self._clock.factor is None:
            raise DataError(
                f"{self.name} has no time column that harlab knows. Under [data], name it with time, "
                "or give the samples per second with rate."
            )
        batches = self._batches()
        held = next(batches, None)
        while held is not None and len(held) < HEAD_ROWS and (more := next(batches, None)) is not None:
            held += more
        if held is None or len(held) < 2:
            names = ", ".join(column.channel for column in columns)
            raise DataError(
                f"{self.name} has under two rows with a time and all of {names}. Export it again, or leave it out."
            )
        head = held[:HEAD_ROWS]
        self._settle_clock(head, options)
        self.pace = self._pace(self._seconds(head))
        self.units, notes = settle_units(stream, columns, head.values, 1 / self.pace.period, options)
        self.notes += notes
        self._factors = np.array([unit.factor for unit in self.units], dtype=np.float32)[:, None]
        self.first_values = head.values[:, 0] * [unit.factor for unit in self.units] + 0.0
        spans = self._spans(map(self._in_si, chain([held], batches)))
        opening = next(spans, None)
        if opening is None:
            raise DataError(f"{self.name}: no two rows are close enough in time. Check the time column.")
        self.start = float(opening.rows.time[0])
        self.spans: Iterator[Span] = chain([opening], spans)

    def wall_clock(self) -> tuple[float, bool] | None:
        """Seconds to add to the stream's times to count from 1970, and whether that is in UTC."""
        stream = self.stream
        if stream.wall is not None and len(stream.table.sample[0]) > stream.wall:
            cell = stream.table.sample[0][stream.wall]
            offset = float(parse_times(pa.array([cell]), self.name)[0]) - self.start
            if epoch_factor(self.start) == 1 and abs(offset) < 15 * 3600:
                offset = round(offset / 900) * 900.0  # the same clock, in another zone
            return offset, has_zone(cell)
        if epoch_factor(self.start) == 1:
            return 0.0, self._clock.zoned or (self._clock.column is not None and not self._clock.text)
        return None

    def _batches(self) -> Iterator[Rows]:
        """Complete rows, with times and values still in the file's units."""
        time, text = self._clock.column, self._clock.text
        numbers = [column.at for column in self.columns] + ([] if time is None or text else [time])
        texts = [at for at in (time if text else None, self._label) if at is not None]
        count, bursts, skip = 0, 0, self.stream.profile.skip
        last, turns = np.nan, 0.0
        for chunk in self.stream.table.chunks(numbers, texts):
            if chunk.cut:
                self.notes.append("The last line is cut short and was left out.")
            values = np.array(chunk.numbers[: len(self.columns)], dtype=np.float64).reshape(
                len(self.columns), -1
            )
            stamps = None if time is None else self._stamps(chunk)
            tags = np.zeros((3, values.shape[1]), np.int32)
            tags[NUMBER] = np.arange(count, count + values.shape[1])
            if self._label is not None:
                tags[LABEL] = self._codes(chunk.texts[-1])
            whole = not skip and values.size and np.abs([values.min(), values.max()]).sum() < _WILD
            if not whole or (stamps is not None and not np.isfinite(stamps).all()):
                empty = np.isnan(values).all(axis=0) & (True if stamps is None else np.isnan(stamps))
                empty[:skip], skip = True, 0
                good = (
                    (np.abs(values) < _WILD).all(axis=0)
                    & ~empty
                    & (True if stamps is None else np.isfinite(stamps))
                )
                tags[NUMBER] = count + np.cumsum(~empty) - 1
                if self.stream.profile.bursts and _parts_bursts(empty):
                    tags[BURST] = bursts + np.cumsum(empty)
                    bursts = int(tags[BURST, -1])
                count += int((~empty).sum())
                self.dropped_rows += 0 if self.stream.sparse else int((~good & ~empty).sum())
                values, tags = values[:, good], tags[:, good]
                stamps = None if stamps is None else stamps[good]
            else:
                count += values.shape[1]
            if not values.size:
                continue
            stamps = tags[NUMBER].astype(np.float64) if stamps is None else stamps
            if wrap := self._clock.wrap:
                steps = np.diff(stamps, prepend=last)
                laps = turns + np.cumsum(steps < -0.9 * wrap)
                last, turns, stamps = stamps[-1], laps[-1], stamps + laps * wrap
            yield Rows(stamps, values.astype(np.float32), tags)

    def _stamps(self, chunk: Chunk) -> NDArray[np.float64]:
        return (
            parse_times(chunk.texts[0], self.name, self._clock.format)
            if self._clock.text
            else chunk.numbers[-1]
        )

    def _codes(self, cells: pa.Array) -> NDArray[np.int32]:
        coded = pc.dictionary_encode(cells, null_encoding="encode")
        codes = [
            self.labels.setdefault(name or "", len(self.labels)) for name in coded.dictionary.to_pylist()
        ]
        return np.array(codes, np.int32).take(coded.indices.to_numpy())

    def _settle_clock(self, head: Rows, options: ReadOptions) -> None:
        if self._clock.factor is not None:
            return
        unit, rate = guess_unit(head.time), options.recorded_rate or options.rate
        counts = np.median(np.diff(head.time)) == 1
        if unit is None and not (counts and rate):
            raise DataError(
                f"{self.name}: the unit of the time column cannot be told from its steps. Under [data], "
                "give time_unit (s, ms, us or ns) or, if it only counts rows, rate."
            )
        self._clock = replace(self._clock, factor=FACTORS[unit] if unit else 1 / (rate or 1))
        if not unit or FACTORS[unit] != epoch_factor(head.time[0]):
            self.notes += (
                [] if unit == "s" else [f"Time states no unit and was read as {unit or 'a row count'}."]
            )

    def _seconds(self, rows: Rows) -> NDArray[np.float64]:
        return rows.time * (self._clock.factor or 1) + self._clock.start

    def _pace(self, time: NDArray[np.float64]) -> Pace:
        steps = np.diff(time)
        if np.count_nonzero(steps < 0) >= np.count_nonzero(steps > 0):
            raise DataError(
                f"{self.name}: time does not advance. Sort the rows by time, or name the right column with time."
            )
        pace = Pace.of(time)
        if not MIN_RATE <= 1 / pace.period <= MAX_RATE * 1.02:
            raise DataError(
                f"{self.name}: its times give {1 / pace.period:.3g} samples a second, outside the limits of "
                f"{MIN_RATE:g} and {MAX_RATE:g}. Check the time column's unit in the header or in time_unit."
            )
        return pace

    def _in_si(self, rows: Rows) -> Rows:
        for at, unit in enumerate(self.units):
            assumed = unit.sensor == "gyro" and not unit.stated and unit.factor == 1
            if assumed and np.count_nonzero(np.abs(rows.values[at]) > 1.5 * MAX_ROTATION) > 10:
                raise DataError(
                    f"{self.name}: gyro states no unit, and after a calm start it is too fast for rad/s. "
                    'Under [data], give units = {gyro = "deg/s"}, or its true unit.'
                )
        return Rows(self._seconds(rows), rows.values * self._factors, rows.tags)

    def _spans(self, batches: Iterator[Rows]) -> Iterator[Span]:
        margin = int(np.clip(12 / self.pace.period, 256, _MARGIN))
        last = None
        for span in clock.cut(batches, self.pace, margin):
            if len(span.rows) == 1:
                self.dropped_rows += 1
                continue
            span = span if self.stream.profile.events else clock.repair(span, self.pace)
            if span.opens and last is not None:
                step = span.stamps[0] - last
                self.clock_jumps += step < 0
                self.gaps += step > self.pace.gap
                self.gap_s += step * (step > self.pace.gap)
            if span.repaired and _REPAIRED not in self.notes:
                self.notes.append(_REPAIRED)
            last = span.stamps[1]
            self.samples += span.stop - span.first
            yield replace(span, lap=self.clock_jumps)


_REPAIRED = "Timestamps are shared or come in bursts, so the samples were spaced as the sensor took them."


def _parts_bursts(empty: NDArray[np.bool_]) -> bool:
    distances = np.diff(np.flatnonzero(empty), prepend=-1)
    distances = distances[distances > 1]
    return len(distances) > 1 and 2 * np.count_nonzero(distances == np.median(distances)) > len(distances)
