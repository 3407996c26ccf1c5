"""One pass over a stream: from its rows to spans of SI values on a repaired clock."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from harlab.data.limits import MAX_RATE, MIN_RATE
from harlab.data.plan import ReadOptions
from harlab.data.reading.rows import RowReader
from harlab.data.reading.times import FACTORS, epoch_factor, guess_unit, has_zone, parse_times
from harlab.data.reading.units import check_rotation, impossible_rows, settle_units
from harlab.data.timing import clock
from harlab.data.timing.clock import Pace, Rows, Span, Times
from harlab.errors import DataError

HEAD_ROWS = 1 << 14  # from which the units and the pace are settled
_MAX_MARGIN = 6000  # rows; holds the longest low-pass filter that the limits allow


class Feed:
    """Reads the top of a stream when it is made, and the rest as `spans` is consumed."""

    def __init__(self, reader: RowReader, options: ReadOptions) -> None:
        stream, columns = reader.stream, reader.columns
        self._reader, self.stream, self.columns, self.name = reader, stream, columns, stream.table.name
        self.samples = self.gaps = self.clock_jumps = self._strays = 0
        self.gap_s = 0.0
        self._repaired, self.timed = False, stream.clock.timed
        self._notes = [stream.profile.note] if stream.profile.note and options.sign is None else []
        self.labels = reader.labels
        batches = iter(reader)
        held = self._top(batches)
        head = held[:HEAD_ROWS]
        self._factor = stream.clock.factor or self._guess_factor(head.time, options)
        self.pace = self._pace(head.time * self._factor)
        self.units, notes = settle_units(stream, columns, head.values, 1 / self.pace.period, options)
        self._notes += notes
        self.first_values = head.values[:, 0] * [unit.factor for unit in self.units] + 0.0
        spans = self._spans(filter(len, map(self._in_si, chain([held], batches))))
        opening = next(spans, None)
        if opening is None:
            raise DataError(f"{self.name}: no two rows are close enough in time. Check the time column.")
        self.start = float(opening.rows.time[0])
        self.spans: Iterator[Span] = chain([opening], spans)

    @property
    def dropped_rows(self) -> int:
        return self._reader.incomplete + self._strays

    @property
    def notes(self) -> list[str]:
        """What was guessed or mended so far."""
        mended = {
            "The last line is cut short and was left out.": self._reader.cut,
            "Timestamps repeat or come in bursts, so the samples were spaced evenly.": self._repaired,
        }
        return self._notes + [note for note, holds in mended.items() if holds]

    def wall_clock(self) -> tuple[float, bool] | None:
        """Seconds to add to the stream's times to count from 1970, and whether that is in UTC."""
        stream, own = self.stream, self.stream.clock
        cell = "" if stream.wall is None else "".join(stream.table.sample[0][stream.wall :][:1])
        if cell:
            offset = float(parse_times(pa.array([cell]), self.name, own.format)[0]) - self.start
            if epoch_factor(self.start) == 1 and abs(offset) < 15 * 3600:
                offset = round(offset / 900) * 900.0  # the same clock, in another zone
            return offset, has_zone(cell)
        if epoch_factor(self.start) == 1:
            return 0.0, own.zoned or (own.column is not None and not own.text)
        return None

    def _top(self, batches: Iterator[Rows]) -> Rows:
        held = next(batches, None)
        while held is not None and len(held) < HEAD_ROWS and (more := next(batches, None)) is not None:
            held += more
        if held is None or len(held) < 2:
            names = ", ".join(column.channel for column in self.columns)
            raise DataError(
                f"{self.name} has under two rows with a time and all of {names}. "
                "Export it again, leave it out, or choose other channels."
            )
        return held

    def _guess_factor(self, stamps: Times, options: ReadOptions) -> float:
        unit, rate = guess_unit(stamps), options.recorded_rate or options.rate
        if unit is None and rate and clock.middle(np.diff(stamps)) == 1:
            self._notes.append(f"The time column only counts rows, which were taken to be at {rate:g} Hz.")
            self.timed = False
            return 1 / rate
        if unit is None:
            raise DataError(
                f"{self.name}: the unit of the time column cannot be told from its steps. Under [data], "
                "give time_unit (s, ms, us or ns) or, if it only counts rows, rate."
            )
        if unit != "s" and FACTORS[unit] != epoch_factor(stamps[0]):
            self._notes.append(f"Time states no unit and was read as {unit}, going by its steps.")
        return FACTORS[unit]

    def _pace(self, time: Times) -> Pace:
        steps = np.diff(time)
        if np.count_nonzero(steps < 0) >= np.count_nonzero(steps > 0):
            raise DataError(
                f"{self.name}: time does not advance. Sort the rows by time, or name its column with time."
            )
        pace = Pace.of(time)
        if not 1 / (1.02 * MAX_RATE) <= pace.period <= 1 / MIN_RATE:
            raise DataError(
                f"{self.name}: its times give {1 / pace.period:.3g} samples a second, outside the limits of "
                f"{MIN_RATE:g} and {MAX_RATE:g}. Check the time column's unit in the header or in time_unit."
            )
        return pace

    def _in_si(self, rows: Rows) -> Rows:
        check_rotation(self.name, self.units, rows.values)
        factors = np.array([[unit.factor] for unit in self.units], np.float32)
        values = rows.values if (factors == 1).all() else rows.values * factors
        rows = Rows(rows.time * self._factor + self.stream.clock.start, values, rows.tags)
        wrong = impossible_rows(self.name, self.units, values)
        self._strays += len(wrong)
        return rows[np.delete(np.arange(len(rows)), wrong)] if len(wrong) else rows

    def _spans(self, batches: Iterator[Rows]) -> Iterator[Span]:
        margin = min(max(int(12 / self.pace.period), 256), _MAX_MARGIN)
        last = None
        for span in clock.cut(batches, self.pace, margin):
            if len(span.rows) == 1:
                self._strays += 1
                continue
            span = span if self.stream.profile.events else clock.repair(span, self.pace)
            if span.opens and last is not None:
                step = span.stamps[0] - last
                self.clock_jumps += step < 0
                self.gaps += step > self.pace.gap
                self.gap_s += step * (step > self.pace.gap)
            self._repaired |= span.repaired
            self.samples += span.stop - span.first
            last = span.stamps[1]
            yield replace(span, lap=self.clock_jumps) if self.clock_jumps else span
