"""What went into the study, and what went wrong."""

from collections.abc import Iterator

from harlab.report.blocks import Block, Cell, Column, Fold, Table, Text, counts, names, numbers, prose
from harlab.report.drawing import label
from harlab.report.lineup import Lineup

_LISTED_STREAMS = 30
_FAULTS = {"gaps": "Gaps", "clock_jumps": "Clock jumps", "dropped_rows": "Dropped rows"}


def failures(lineup: Lineup) -> Iterator[Block]:
    failed = lineup.results.failures
    if len(failed):
        frame = failed.groupby(["source", "model", "failure"], sort=False).size().reset_index(name="fits")
        columns = [*lineup.who(frame), counts("Fits", frame["fits"]), prose("Error", frame["failure"])]
        caption = "Fits that failed, and are in no score. The same command tries them again."
        yield Table("failures", caption, frame, columns)


def data(lineup: Lineup) -> Iterator[Block]:
    audit = lineup.manifest.audit
    frame = audit.sources_frame()
    columns = [
        *lineup.source_column(frame),
        *(counts(name.title(), frame[name]) for name in ("subjects", "recordings", "channels")),
        numbers("Rate (Hz)", frame["rate_hz"], ".4g"),
        counts("Labelled windows", frame["windows"]),
        numbers("Signal (min)", frame["signal_s"] / 60, ",.1f"),
        numbers("Unlabelled (min)", frame["unlabelled_s"] / 60, ",.1f"),
    ]
    yield Table("data", "The data that the models saw.", frame, columns)
    yield from (Text(note, "note") for note in audit.notes)
    yield Fold("Channels", [Text(f"{one.source}: {', '.join(one.channels)}") for one in audit.sources])
    yield Fold("Windows by subject and class", [_windows(lineup, one.source) for one in audit.sources])
    yield Fold("Files", [_streams(lineup)])


def _windows(lineup: Lineup, source: str) -> Table:
    frame = lineup.manifest.audit.classes_frame(source).fillna(0).astype(int)
    most = frame.to_numpy().max(initial=1)
    columns = [names("Subject", frame.index)]
    columns += [
        Column(label(name), [Cell(f"{n:,}", shade=0.4 * n / most) for n in frame[name]])
        for name in frame.columns
    ]
    caption = f"Labelled windows of each subject and class{lineup.on(source)}."
    return Table(
        lineup.stem("windows", source),
        caption,
        frame.reset_index(allow_duplicates=True),
        columns,
        matrix=True,
    )


def _streams(lineup: Lineup) -> Table:
    frame = listed = lineup.manifest.audit.streams_frame()
    caption = "The streams as they were read, before resampling."
    if len(frame) > _LISTED_STREAMS:
        listed = frame.loc[frame[list(_FAULTS)].sum(axis=1).nlargest(_LISTED_STREAMS).index]
        caption += f" These are the {_LISTED_STREAMS} with most faults; the CSV file has all {len(frame):,}."
    columns = [
        prose("File", listed["file"]),
        names("Units", listed["units"]),
        counts("Samples", listed["samples"]),
        numbers("Rate (Hz)", listed["rate_hz"], ".1f"),
        numbers("Length (s)", listed["duration_s"], ",.1f"),
        *(counts(heading, listed[name]) for name, heading in _FAULTS.items()),
    ]
    return Table("files", caption, frame, columns)
