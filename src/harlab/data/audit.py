"""What harlab saw in the files, and what it did about it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from harlab.data.plan import Strict
from harlab.data.reading.feed import Feed
from harlab.data.timing.clock import Span
from harlab.data.vocabulary import RAW, SI

COUNTED = {
    "dropped_rows": "Rows left out for a missing or impossible value, or a stray time: {}.",
    "gaps": "Gaps, which no window crosses: {}.",
    "clock_jumps": "Times that the clock jumps back: {}. What follows is placed after what came before.",
}
_LISTED = 12
_CLIPPED_SHARE = 0.005
_SMALLEST_RANGE = {"acc": 19.0, "gyro": 2.1}  # 2 g and 125 deg/s, less a little


class ChannelAudit(Strict):
    name: str
    unit: str  # of `first`: SI, unless the values are raw counts or no motion channel
    first: float
    read_as: str  # the unit in the file
    dead: bool  # it never changes
    clipped: bool  # it stays at the end of the sensor's range


class StreamAudit(Strict):
    """One stream as read, before resampling."""

    file: str
    subject: str = ""
    recording: str = ""
    format: str
    samples: int
    rate_hz: float  # the mean outside gaps
    timed: bool = True  # False where the file has no time of its own, and an option gave its rate
    duration_s: float  # from the first sample to the last, with gaps
    gaps: int
    gap_s: float
    clock_jumps: int
    dropped_rows: int
    channels: tuple[ChannelAudit, ...]
    ignored: tuple[str, ...]
    notes: tuple[str, ...]


class ClassCount(Strict):
    source: str
    subject: str
    label: str
    windows: int


class SourceAudit(Strict):
    source: str
    channels: tuple[str, ...]
    rate_hz: float
    window_samples: int
    step_samples: int
    subjects: int
    recordings: int
    windows: int  # with a label
    signal_s: float
    unlabelled_s: float


class Audit(Strict):
    """`model_dump_json` and `model_validate_json` carry it to and from a result folder."""

    streams: tuple[StreamAudit, ...]
    sources: tuple[SourceAudit, ...] = ()
    counts: tuple[ClassCount, ...] = ()
    notes: tuple[str, ...] = ()

    def streams_frame(self) -> pd.DataFrame:
        """A row for each stream."""
        rows = [
            stream.model_dump(exclude={"channels", "ignored", "notes", "timed"})
            | {
                "units": ", ".join(
                    dict.fromkeys(channel.read_as for channel in stream.channels if channel.read_as)
                )
            }
            for stream in self.streams
        ]
        return pd.DataFrame(rows)

    def sources_frame(self) -> pd.DataFrame:
        """A row for each source, with the number of its channels."""
        return pd.DataFrame(
            [source.model_dump() | {"channels": len(source.channels)} for source in self.sources]
        )

    def classes_frame(self, source: str | None = None) -> pd.DataFrame:
        """Windows by subject (rows) and class (columns), of the first source unless one is named."""
        counts = [count for count in self.counts if count.source == (source or self.sources[0].source)]
        table: dict[str, dict[str, int]] = {}
        for count in counts:
            table.setdefault(count.label, {})[count.subject] = count.windows
        return pd.DataFrame(table).rename_axis("subject")

    def overview(self) -> dict[str, pd.DataFrame]:
        """The tables that `harlab inspect` prints, by title. A long list of streams is cut to the oddest."""
        streams = self.streams_frame()
        title = "Streams"
        if len(streams) > _LISTED:
            oddness = streams[["gaps", "clock_jumps", "dropped_rows"]].sum(axis=1)
            streams = streams.loc[oddness.nlargest(_LISTED).index].sort_index()
            title = f"Streams ({_LISTED} of {len(self.streams)}, those with most faults; --json lists all)"
        streams = streams.drop(columns=["subject", "recording", "gap_s"]).round(2)
        tables = {title: streams.astype({"rate_hz": str, "duration_s": str})}
        if not self.sources:
            rows = [
                {"file": one.file} | channel.model_dump() for one in self.streams for channel in one.channels
            ]
            channels = pd.DataFrame(rows).drop(
                columns=["dead", "clipped", *["file"] * (len(self.streams) == 1)]
            )
            return tables | {"Channels": channels}
        tables["Sources"] = self.sources_frame().round(1).astype({"signal_s": str, "unlabelled_s": str})
        for source in self.sources:
            tables[f"Windows of {source.source}"] = self.classes_frame(source.source).reset_index(
                allow_duplicates=True
            )
        return tables


def audit_stream(feed: Feed, spans: Iterable[Span], *, subject: str = "", recording: str = "") -> StreamAudit:
    """Sum up a feed from all its spans."""
    extremes, hits = [], []
    covered, steps, last = 0.0, 0, 0.0
    for span in spans:
        values = span.rows.values[:, span.first : span.stop]
        ends = np.array([values.min(axis=1), values.max(axis=1)])
        extremes.append(ends)
        hits.append((values == ends[:, :, None]).sum(axis=2))
        bridged = not span.opens or (0 < span.stamps[0] - last <= feed.pace.gap and steps > 0)
        covered += span.stamps[1] - (last if bridged else span.stamps[0])
        steps += span.stop - span.first - (not bridged)
        last = span.stamps[1]
    bounds = np.array([np.min(extremes, axis=0)[0], np.max(extremes, axis=0)[1]])
    at_bounds = ((np.array(extremes) == bounds) * hits).sum(axis=0).T.tolist()
    channels = []
    for at, (column, unit) in enumerate(zip(feed.columns, feed.units, strict=True)):
        low, high = bounds[:, at].tolist()
        least = _SMALLEST_RANGE.get(column.sensor, np.inf)
        stuck = sum(count for end, count in zip((low, high), at_bounds[at], strict=True) if abs(end) > least)
        clipped = low < high and stuck > max(5, _CLIPPED_SHARE * feed.samples)
        channels.append(
            ChannelAudit(
                name=column.channel,
                unit=RAW if unit.name == RAW else SI.get(column.sensor, column.unit),
                first=float(f"{feed.first_values[at]:.8g}"),
                read_as=unit.name,
                dead=low == high,
                clipped=clipped,
            )
        )
    stream = feed.stream
    return StreamAudit(
        file=feed.name,
        subject=subject,
        recording=recording,
        format=stream.profile.name,
        samples=feed.samples,
        rate_hz=round(steps / covered, 6) if covered > 0 else 1 / feed.pace.period,
        timed=feed.timed,
        duration_s=round(covered + feed.gap_s, 7),
        gaps=feed.gaps,
        gap_s=feed.gap_s,
        clock_jumps=feed.clock_jumps,
        dropped_rows=feed.dropped_rows,
        channels=tuple(channels),
        ignored=tuple(column.name for column in stream.columns if column not in feed.columns),
        notes=tuple(feed.notes),
    )


def stream_notes(streams: Iterable[StreamAudit]) -> list[str]:
    """One sentence for each kind of finding, with the files that it concerns."""
    streams = list(streams)
    files: dict[str, list[str]] = {}
    rates: dict[tuple[str, ...], list[float]] = {}
    for stream in streams:
        rates.setdefault(tuple(channel.name for channel in stream.channels), []).append(stream.rate_hz)
    usual = {names: float(np.median(found)) for names, found in rates.items()}
    for stream in streams:
        rate = usual[tuple(channel.name for channel in stream.channels)]
        findings = [
            *stream.notes,
            *(f"{channel.name} never changes." for channel in stream.channels if channel.dead),
            *(
                f"{channel.name} is clipped at the sensor's range."
                for channel in stream.channels
                if channel.clipped
            ),
            *[f"The rate is over 10% from the usual {rate:.3g} Hz."] * (abs(stream.rate_hz / rate - 1) > 0.1),
            *[f"Ignored until data.channels names them: {', '.join(stream.ignored)}."] * bool(stream.ignored),
        ]
        for finding in findings:
            files.setdefault(finding, []).append(stream.file)
    for field, sentence in COUNTED.items():
        if concerned := [stream for stream in streams if getattr(stream, field)]:
            files[sentence.format(sum(getattr(stream, field) for stream in concerned))] = [
                s.file for s in concerned
            ]
    return file_notes((name, finding) for finding, names in files.items() for name in names)


def file_notes(findings: Iterable[tuple[str, str]]) -> list[str]:
    """Gather pairs of a file and a sentence into one note for each sentence."""
    files: dict[str, list[str]] = {}
    for name, finding in findings:
        files.setdefault(finding, []).append(name)
    return [f"{some(names, 'files')}: {finding}" for finding, names in files.items()]


def some(names: Iterable[str], plural: str) -> str:
    """Up to three names, or the first and a count."""
    names = list(dict.fromkeys(names))
    return ", ".join(names) if len(names) <= 3 else f"{len(names)} {plural}, such as {names[0]}"
