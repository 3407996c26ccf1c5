"""Put one recording's labels on its clock."""

from collections.abc import Mapping, Sequence
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from harlab.data.labelling.annotations import Annotation
from harlab.data.labelling.labels import Classes, Steps
from harlab.data.labelling.tracks import Intervals
from harlab.data.plan import DataPlan
from harlab.data.reading.feed import Feed
from harlab.data.reading.takes import Take
from harlab.data.reading.times import DAY
from harlab.data.timing.clock import LABEL, NUMBER, Times
from harlab.data.timing.resample import Piece
from harlab.data.windows import UNLABELLED
from harlab.errors import DataError, OptionError


def uses_columns(take: Take, plan: DataPlan) -> bool:
    """A track comes first, then a column that the study file names, the path, and any column of labels."""
    return not plan.labels.files and (bool(plan.data.label) or take.label is None)


class Labeller:
    """`shifts` holds every feed of the recording, with the seconds that put it on the clock of the first."""

    def __init__(
        self,
        take: Take,
        annotation: Annotation | None,
        shifts: Mapping[Feed, float],
        classes: Classes,
        plan: DataPlan,
    ) -> None:
        self._shifts, self._plan, self._classes = shifts, plan.labels, classes
        self._lead = next(iter(shifts))
        self._track = annotation.track if annotation else None
        self._by_sample = bool(annotation) and plan.labels.unit == "samples"
        self._by_column = not annotation and uses_columns(take, plan)
        # A recording that nobody annotated is unknown, which is not the same as none of the classes.
        code = classes.codes([take.label])[0] if take.label and not plan.labels.files else UNLABELLED
        self._steps, self._conflict = Steps(np.empty(0), np.array([code], np.int32)), 0.0
        if annotation:
            start, end = (
                self._on_clock(annotation.rows[edge].to_numpy(), annotation) for edge in ("start", "end")
            )
            codes = classes.codes(["", *annotation.rows["label"]])
            self._steps, self._conflict = Steps.of_intervals(start, end, codes[1:], int(codes[0]))

    def __call__(self, piece: Piece, feeds: Sequence[Feed]) -> list[Steps]:
        """The labels of each device that has its own, in seconds from the origin of the piece's grid."""
        found: dict[str, Steps] = {}
        for feed, (span, origin) in zip(feeds, piece.spans, strict=True):
            if self._by_sample:
                return [Steps.of_samples(span.rows.time - origin, self._steps.at(span.rows.tags[NUMBER]))]
            if self._by_column and feed.stream.label is not None:
                steps = Steps.of_samples(span.rows.time - origin, span.rows.tags[LABEL])
                found.setdefault(
                    feed.columns[0].device, Steps(steps.edges, self._classes.codes(feed.labels)[steps.code])
                )
        origin = piece.spans[0][1] + self._shifts[feeds[0]]
        return list(found.values()) or [Steps(self._steps.edges - origin, self._steps.code)]

    def findings(self, duration: float) -> list[tuple[str, str]]:
        """Notes on the track, for a recording of this many seconds. One that cannot fit it is an error."""
        track, lead = self._track, self._lead
        if track is None or not len(self._steps.edges):
            return []
        scale = lead.pace.period if self._by_sample else 1
        edges = self._steps.edges * scale - (0 if self._by_sample else lead.start)
        last = 0 if track.dated else edges[np.isfinite(edges)].max(initial=0)
        outside = not lead.clock_jumps and (edges[0] > duration or edges[-1] < 0)
        if outside or (self._plan.unit is None and last > 10 * duration):
            raise DataError(
                f"The labels of {track.name} run from {edges[0]:.0f} to {edges[-1]:.0f} s of {lead.name}, "
                f"which lasts {duration:.0f} s. Under [labels], check unit, clock, timezone and offsets."
            )
        notes = {
            f"Different labels overlap for {self._conflict * scale:.4g} s, left unlabelled.": self._conflict,
            "Labels go on past the recording's end; check their unit and offset.": last > 1.1 * duration + 2,
        }
        return [(track.name, note) for note, holds in notes.items() if holds]

    def _on_clock(self, times: Times, annotation: Annotation) -> Times:
        track, lead = annotation.track, self._lead
        if self._by_sample:
            periods = [feed.pace.period for feed in self._shifts]
            if max(periods) > 1.01 * min(periods):
                raise OptionError(
                    f"{track.name} counts samples, but {lead.name} has several rates. Use seconds."
                )
            return times + annotation.offset / lead.pace.period
        if track.dated or self._plan.clock:
            return self._from_wall(times + annotation.offset, track)
        if any(feed.clock_jumps for feed in self._shifts):
            raise DataError(
                f"{lead.name}: the clock jumps back, so the times of {track.name} cannot be placed. "
                "Split the file there, or count samples."
            )
        return times + annotation.offset + min(feed.start + shift for feed, shift in self._shifts.items())

    def _from_wall(self, times: Times, track: Intervals) -> Times:
        lead = self._lead
        unix = lead.wall_clock() is not None and not lead.stream.clock.text and lead.start > 1e9
        # Numbers that are no Unix time, or times of day beside the same, are on the recording's own clock.
        if (track.zoned and (unix or not track.dated)) or (not track.dated and lead.stream.clock.wrap == DAY):
            return times
        wall = lead.wall_clock()
        if wall is None:
            raise DataError(
                f"{track.name} is in clock time, but {lead.name} is not. Give seconds from its start."
            )
        offset, zoned = wall
        if zoned != track.zoned:
            offset += self._utc_offset(lead.start + offset, track) * (1 if zoned else -1)
        if track.dated:
            return times - offset
        # A time of day is the one from six hours before the start to eighteen after.
        days = np.ceil((lead.start + offset - DAY / 4 - times) / DAY)
        return np.asarray(times - offset + DAY * np.nan_to_num(days, neginf=0))

    def _utc_offset(self, time: float, track: Intervals) -> float:
        zone = self._plan.timezone
        if zone is None:
            raise OptionError(
                f"Of {track.name} and {self._lead.name}, one gives local time and the other UTC. "
                'Under [labels], give the zone, as in timezone = "Europe/Madrid" or "UTC".'
            )
        try:
            offset = pd.Timestamp(time, unit="s", tz=ZoneInfo(zone)).utcoffset()
        except (KeyError, ValueError, OSError) as error:
            raise OptionError(f'labels.timezone = {zone!r} is no zone like "Europe/Madrid".') from error
        return offset.total_seconds() if offset else 0.0
