"""Read a recording for a model, a block at a time."""

from collections.abc import Callable, Iterator, Sequence

from harlab.data.audit import COUNTED
from harlab.data.plan import ReadOptions
from harlab.data.reading.channels import Offer, on_devices
from harlab.data.reading.feed import Feed
from harlab.data.reading.fusion import Block, clock_shifts, fuse, open_readers
from harlab.data.reading.opening import Source, as_parts, open_streams
from harlab.errors import DataError


def read_blocks(
    source: Source,
    *,
    channels: Sequence[str],
    rate: float,
    options: ReadOptions | None = None,
    on_note: Callable[[str], object] | None = None,
) -> Iterator[Block]:
    """Yield a recording's `channels` at `rate`, in SI units, by the same steps as for training.

    `source` is a file, folder, zip, frame or (samples, channels) array, a mapping from device to one of
    those, or a `Take` of a study. `options` describe files that do not describe themselves. `on_note`
    gets a sentence for each guess at the start, and for what was left out at the end. Memory does not
    grow with the length of a text or Parquet file.
    """
    options = (options or ReadOptions()).model_copy(update={"label": ""})
    parts = as_parts(source, channels, options)
    streams, skipped = open_streams(parts, options)
    offer = Offer(streams)
    wanted = on_devices(channels, offer.devices)
    recipe = [offer.terms(channel) for channel in wanted]
    if not all(recipe):
        if skipped and not offer.motion:
            raise DataError(skipped[0][1])
        missing = [channel for channel, terms in zip(wanted, recipe, strict=True) if not terms]
        raise offer.refusal(", ".join(part.name for part in parts), missing)
    feeds = [Feed(reader, options) for reader in open_readers(recipe)]
    said = set()

    def say(name: str, notes: Sequence[str]) -> None:
        for note in notes:
            if on_note and (name, note) not in said:
                said.add((name, note))
                on_note(f"{name}: {note}")

    for feed in feeds:
        slow = (
            f"It was recorded at {1 / feed.pace.period:.3g} Hz, and lacks detail that {rate:g} Hz would hold."
        )
        say(feed.name, feed.notes + [slow] * (rate * feed.pace.period > 1.5))
    still: dict[int, float] | None = None  # the channels that have not changed so far, and their values
    for block, _ in fuse(recipe, {feed: feed.spans for feed in feeds}, clock_shifts(feeds), rate):
        still = dict(enumerate(block.signal[0])) if still is None else still
        still = {at: value for at, value in still.items() if (block.signal[:, at] == value).all()}
        yield block
    say(", ".join(part.name for part in parts), [f"{wanted[at]} never changes." for at in still or ()])
    for feed in feeds:
        counts = {sentence: getattr(feed, field) for field, sentence in COUNTED.items()}
        say(feed.name, feed.notes + [sentence.format(count) for sentence, count in counts.items() if count])
