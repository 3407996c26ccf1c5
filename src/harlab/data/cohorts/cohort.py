"""From a study's files to the windows of each source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harlab.data.audit import Audit, StreamAudit, file_notes, stream_notes
from harlab.data.cohorts import checks
from harlab.data.cohorts.assembly import Cut, Framing, assemble
from harlab.data.cohorts.census import count_windows
from harlab.data.cohorts.loading import Loaded
from harlab.data.cohorts.survey import survey
from harlab.data.labelling.annotations import Annotation, find_annotations, own_annotation, read_groups
from harlab.data.labelling.labeller import uses_columns
from harlab.data.labelling.labels import Classes
from harlab.data.plan import DataPlan
from harlab.data.reading.fusion import open_readers
from harlab.data.reading.rows import RowReader
from harlab.data.reading.takes import Take, find_takes, unmatched_files
from harlab.data.windows import UNLABELLED, Windows
from harlab.errors import DataError, OptionError
from harlab.tables import ahead

_TAKES_AHEAD = 16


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
        return f"Cohort({len(self.subjects)} subjects, {len(self.classes)} classes, sources={self.sources})"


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
    takes = find_takes(plan)
    findings = [(name, "Not read, for not fitting data.files.") for name in unmatched_files(plan, takes)]
    seen = survey(plan, takes, channels, findings)
    annotations = find_annotations(plan, takes, findings)

    def opened(take: Take) -> tuple[Take, Annotation | None, list[RowReader]]:
        annotation, by_column = annotations.get(take), uses_columns(take, plan)
        if by_column and not plan.data.label:
            annotation = own_annotation(seen.offers[take].streams, plan.labels)
        everything = [terms for recipe in seen.recipes[take].values() for terms in recipe]
        return take, annotation, open_readers(everything, labels=by_column and not annotation)

    # Only the parsing gets a thread: NumPy's many small steps would wait on each other for the interpreter.
    parsed = ahead((opened(take) for take in takes if seen.recipes[take]), _TAKES_AHEAD)
    loaded = [Loaded.read(take, seen.recipes[take], track, readers, plan) for take, track, readers in parsed]
    checks.check_units(feed for one in loaded for feed in one.spans)
    prints = [(one.take, feed.name, own) for one in loaded for (feed, _), own in one.prints.items()]
    notes = checks.check_copies(prints, refuse=not allow_copies)
    audits = [audit for one in loaded for audit in one.audits.values()]
    framing = _framing(plan, audits, rate, length, step)
    seconds = sum(max(audit.duration_s - audit.gap_s for audit in one.audits.values()) for one in loaded)
    checks.check_memory(4 * seconds * framing.rate * sum(map(len, seen.channels.values())))
    classes = Classes((text for one in loaded for text in one.spellings()), plan.labels)
    cuts: dict[str, list[Cut]] = {source: [] for source in seen.channels}
    for one in loaded:
        own, found = one.cut(classes, framing, plan)
        findings += found
        for source, cut in own.items():
            cuts[source].append(cut)
    windows = _assemble(cuts, seen.channels, classes, framing)
    sources, counts, absent = count_windows(windows, cuts, classes)
    notes += [*absent, *file_notes(findings), *stream_notes(audits)]
    audit = Audit(streams=tuple(audits), sources=tuple(sources), counts=tuple(counts), notes=tuple(notes))
    return Cohort(windows, read_groups(plan, list(dict.fromkeys(one.take.subject for one in loaded))), audit)


def _framing(
    plan: DataPlan, audits: list[StreamAudit], rate: float | None, length: int | None, step: int | None
) -> Framing:
    rate = rate or plan.data.rate or _own_rate(audits)
    length = length or round(plan.windows.length * rate)
    if length < 2:
        raise OptionError(
            f"windows.length = {plan.windows.length:g} s holds under two samples at {rate:g} Hz. Lengthen it."
        )
    return Framing(rate, length, step or max(1, round(length * (1 - plan.windows.overlap))))


def _own_rate(audits: Sequence[StreamAudit]) -> float:
    """The usual rate of the fastest sensor, rounded."""
    rates: dict[str, list[float]] = {}
    for audit in audits:
        rates.setdefault(audit.channels[0].name, []).append(audit.rate_hz)
    rate = max(float(np.median(found)) for found in rates.values())
    return float(round(rate) if abs(round(rate) - rate) < 0.01 * rate else f"{rate:.3g}")


def _assemble(
    cuts: dict[str, list[Cut]], channels: dict[str, list[str]], classes: Classes, framing: Framing
) -> dict[str, Windows]:
    """The windows of each source. The classes are the labels that some window has."""
    for own in cuts.values():
        if not any(cut.stretches for cut in own):
            longest = max((seconds for cut in own for seconds in cut.seconds), default=0)
            raise OptionError(
                f"A window of {framing.length / framing.rate:g} s is longer than every recording: the "
                f"longest stretch with no gap lasts {longest:.3g} s. Shorten windows.length (in seconds)."
            )
    labels = np.concatenate([part.label for own in cuts.values() for cut in own for part in cut.stretches])
    kept = np.unique(labels[labels != UNLABELLED])
    if not len(kept):
        raise DataError(
            "No window has a label. Name the column with data.label, put {label} in data.files, or give "
            "tracks in labels.files; check that their times fit the recordings, and labels.ignore."
        )
    names = [classes.names[code] for code in kept]
    codes = np.full(len(classes.names) + 1, UNLABELLED, np.int32)
    codes[kept] = np.arange(len(kept))
    return {source: assemble(own, channels[source], names, codes, framing) for source, own in cuts.items()}
