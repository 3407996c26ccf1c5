"""From a study's files to the windows of each source."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harlab.data import checks
from harlab.data.annotations import (
    Annotation,
    Labeller,
    find_annotations,
    own_annotation,
    read_groups,
    uses_columns,
)
from harlab.data.assembly import Cut, Framing, assemble, cut_recording, relabel
from harlab.data.audit import Audit, StreamAudit, audit_stream, file_notes, stream_notes
from harlab.data.census import count_windows
from harlab.data.clock import Span
from harlab.data.feed import Feed
from harlab.data.fingerprints import KEPT, fingerprints
from harlab.data.fusion import Recipe, clock_shifts, fuse, open_feeds
from harlab.data.labels import Classes
from harlab.data.plan import DataPlan
from harlab.data.survey import survey
from harlab.data.takes import Take, find_takes
from harlab.data.windows import UNLABELLED, Recording, Windows
from harlab.errors import DataError, OptionError


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """A study's data in memory."""

    by_source: Mapping[str, Windows]
    groups: pd.DataFrame  # indexed by subject
    audit: Audit

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(self.by_source)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.windows().classes

    @property
    def subjects(self) -> tuple[str, ...]:
        return tuple(self.groups.index)

    def windows(self, source: str | None = None) -> Windows:
        """The windows of a source, or of the first."""
        if source is not None and source not in self.by_source:
            raise OptionError(f"The study has no source {source!r}. It has {', '.join(self.sources)}.")
        return self.by_source[source or self.sources[0]]

    def __repr__(self) -> str:
        return f"Cohort({len(self.subjects)} subjects, {len(self.classes)} classes, sources {', '.join(self.sources)})"


@dataclass(frozen=True, eq=False)
class _Read:
    """One recording's rows in memory."""

    take: Take
    recipes: dict[str, Recipe]
    spans: dict[Feed, list[Span]]
    audits: list[StreamAudit]
    prints: dict[Feed, list[str]]
    annotation: Annotation | None

    def feeds(self, source: str) -> list[Feed]:
        own = {feed.stream: feed for feed in self.spans}
        return [
            own[stream]
            for stream in dict.fromkeys(term.stream for terms in self.recipes[source] for term in terms)
        ]

    def spellings(self) -> list[str]:
        if self.annotation:
            return list(self.annotation.rows["label"])
        return [self.take.label or "", *(text for feed in self.spans for text in feed.labels)]


def load_cohort(
    plan: DataPlan,
    *,
    channels: Sequence[str] | None = None,
    rate: float | None = None,
    length: int | None = None,
    step: int | None = None,
    allow_copies: bool = False,
) -> Cohort:
    """Read every file of a study once, and cut each source into labelled windows.

    To suit a finished model, give its `channels`, `rate`, and window `length` and `step` in samples; the
    cohort then has the one source "all". With `allow_copies`, subjects who share a recording are noted
    instead of refused, which is only good for looking at the data.
    """
    found: list[tuple[str, str]] = []
    takes = find_takes(plan)
    seen = survey(plan, takes, channels, found)
    annotations = find_annotations(plan, takes, found)

    def read(take: Take) -> _Read:
        annotation = annotations.get(take)
        if uses_columns(take, plan) and not plan.data.label:
            annotation = own_annotation(seen.offers[take].streams, plan.labels)
        return _read(take, seen.recipes[take], annotation, plan)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        reads = list(pool.map(read, [take for take in takes if seen.recipes[take]]))
    checks.check_units(feed for one in reads for feed in one.spans)
    try:
        notes = checks.check_copies(
            (one.take, feed.name, own) for one in reads for feed, own in one.prints.items()
        )
    except DataError as error:
        if not allow_copies:
            raise
        notes = [str(error)]
    audits = [audit for one in reads for audit in one.audits]
    framing = _framing(plan, audits, rate, length, step)
    seconds = sum(max(audit.duration_s - audit.gap_s for audit in one.audits) for one in reads)
    checks.check_memory(4 * seconds * framing.rate * sum(map(len, seen.channels.values())))
    classes = Classes((text for one in reads for text in one.spellings()), plan.labels)
    if classes.unused:
        notes.append(f"No label is {', '.join(map(repr, classes.unused))}, which [labels] names.")
    cuts = [_cut(one, classes, framing, plan, found) for one in reads]
    windows = _windows(reads, cuts, seen.channels, classes, framing, notes)
    sources, counts, remarks = count_windows(
        windows, {name: sum(own[name].signal_s for own in cuts if name in own) for name in windows}
    )
    audit = Audit(
        streams=audits,
        sources=sources,
        counts=counts,
        notes=(*notes, *remarks, *file_notes(found), *stream_notes(audits)),
    )
    return Cohort(windows, read_groups(plan, list(dict.fromkeys(one.take.subject for one in reads))), audit)


def _read(take: Take, recipes: dict[str, Recipe], annotation: Annotation | None, plan: DataPlan) -> _Read:
    labels = uses_columns(take, plan) and not annotation
    feeds = open_feeds([terms for recipe in recipes.values() for terms in recipe], plan.data, labels=labels)
    spans = {feed: list(feed.spans) for feed in feeds.values()}
    audits = [
        audit_stream(feed, own, subject=take.subject, recording=take.name) for feed, own in spans.items()
    ]
    prints = {feed: _prints(own) for feed, own in spans.items()}
    return _Read(take, recipes, spans, audits, prints, annotation)


def _prints(spans: list[Span]) -> list[str]:
    return fingerprints(np.hstack([span.rows.values[:3, span.first : span.stop] for span in spans]))


def _framing(
    plan: DataPlan, audits: list[StreamAudit], rate: float | None, length: int | None, step: int | None
) -> Framing:
    rate = rate or plan.data.rate or own_rate(audits)
    length = length or round(plan.windows.length * rate)
    if length < 2:
        raise OptionError(
            f"windows.length = {plan.windows.length:g} s holds under two samples at {rate:g} Hz. Lengthen it."
        )
    return Framing(rate, length, step or max(1, round(length * (1 - plan.windows.overlap))))


def own_rate(audits: Sequence[StreamAudit]) -> float:
    """The usual rate of the fastest sensor, rounded."""
    rates: dict[str, list[float]] = {}
    for audit in audits:
        rates.setdefault(audit.channels[0].name, []).append(audit.rate_hz)
    rate = max(float(np.median(found)) for found in rates.values())
    return float(round(rate) if abs(round(rate) - rate) < 0.01 * rate else f"{rate:.3g}")


def _cut(
    one: _Read, classes: Classes, framing: Framing, plan: DataPlan, found: list[tuple[str, str]]
) -> dict[str, Cut]:
    shifts = clock_shifts(one.spans)
    labeller = Labeller(one.take, one.annotation, shifts, classes, plan)
    cuts = {}
    for source, recipe in one.recipes.items():
        feeds = one.feeds(source)
        blocks = fuse(recipe, {feed: one.spans[feed] for feed in feeds}, shifts, framing.rate)
        cuts[source] = cut = cut_recording(
            ((block, piece.start, labeller(piece, feeds)) for block, piece in blocks), framing
        )
        alone = min(
            audit.duration_s - audit.gap_s
            for audit, feed in zip(one.audits, one.spans, strict=True)
            if feed in feeds
        )
        if cut.signal_s < 0.8 * alone - 1:
            found.append(
                (
                    feeds[0].name,
                    f"In the source {source!r}, over a fifth of it is lost, as the files share little time.",
                )
            )
        if not cut.stretches:
            found.append((feeds[0].name, "It is shorter than a window."))
        elif not len(cut.reference.label):
            found.append((feeds[0].name, "None of it is labelled."))
    found += labeller.findings(max(audit.duration_s for audit in one.audits))
    for spans in one.spans.values():
        spans.clear()
    return cuts


def _windows(
    reads: list[_Read],
    cuts: list[dict[str, Cut]],
    channels: dict[str, list[str]],
    classes: Classes,
    framing: Framing,
    notes: list[str],
) -> dict[str, Windows]:
    for source in channels:
        longest = max(own[source].longest_s for own in cuts if source in own)
        if round(longest * framing.rate) < framing.length:
            raise OptionError(
                f"A window of {framing.length / framing.rate:g} s is longer than every recording: the longest "
                f"stretch with no gap lasts {longest:.3g} s. Shorten windows.length, which is in seconds."
            )
    labels = np.concatenate(
        [stretch.label for own in cuts for cut in own.values() for stretch in cut.stretches]
    )
    kept = np.unique(labels[labels != UNLABELLED])
    if not len(kept):
        raise DataError(
            "No window has a label. Name the column with data.label, put {label} in data.files, or give "
            "tracks in labels.files; check that their times fit the recordings, and labels.ignore."
        )
    names = [classes.names[code] for code in kept]
    if lost := [name for name in classes.names if name not in names]:
        notes.append(f"These labels never fill most of a window, so they are no class: {', '.join(lost)}.")
    codes = np.full(len(classes.names) + 1, UNLABELLED, np.int32)
    codes[kept] = np.arange(len(kept))
    windows = {}
    for source, own_channels in channels.items():
        pairs = [(one, own[source]) for one, own in zip(reads, cuts, strict=True) if source in own]
        recordings = [
            Recording(
                one.take.subject,
                one.take.name,
                tuple(dict.fromkeys(feed.name for feed in one.feeds(source))),
                tuple(digest for feed in one.feeds(source) for digest in one.prints[feed][: KEPT + 1]),
                relabel(cut.reference, codes),
            )
            for one, cut in pairs
        ]
        windows[source] = assemble([cut for _, cut in pairs], recordings, own_channels, names, codes, framing)
    return windows
