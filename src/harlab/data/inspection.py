"""What harlab sees in one recording."""

from harlab.data.audit import Audit, audit_stream, file_notes, stream_notes
from harlab.data.plan import ReadOptions
from harlab.data.reading.channels import Offer
from harlab.data.reading.feed import Feed
from harlab.data.reading.opening import Source, as_parts, open_streams
from harlab.data.reading.rows import RowReader
from harlab.errors import DataError


def inspect_recording(source: Source, options: ReadOptions | None = None) -> Audit:
    """Read every motion channel of a file, folder, zip or frame, and sum up each stream as it is."""
    options = options or ReadOptions()
    parts = as_parts(source, (), options)
    streams, skipped = open_streams(parts, options)
    audits = []
    for stream in streams:
        if not (columns := [column for column in stream.columns if column.sensor]):
            continue
        try:
            feed = Feed(RowReader(stream, columns, labels=False), options)
        except DataError as error:
            if not stream.sparse:
                raise
            skipped.append((stream.table.name, str(error)))  # A sensor that the app lists and never filled.
            continue
        audits.append(audit_stream(feed, feed.spans))
    moving = {stream.table for stream in streams if any(column.sensor for column in stream.columns)}
    skipped += [(stream.table.name, "") for stream in streams if stream.table not in moving]
    if not audits:
        if reasons := [reason for _, reason in skipped if reason]:
            raise DataError(reasons[0])
        raise Offer(streams).refusal(", ".join(part.name for part in parts), ())
    passed = file_notes((name, reason or "It holds no motion channel.") for name, reason in skipped)
    return Audit(streams=tuple(audits), notes=(*stream_notes(audits), *passed))
