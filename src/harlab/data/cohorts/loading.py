"""One recording of a study: read into memory, then cut for each source."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from harlab.data.audit import StreamAudit, audit_stream
from harlab.data.cohorts.assembly import Cut, Framing, cut_recording
from harlab.data.cohorts.checks import check_memory
from harlab.data.cohorts.fingerprints import KEPT, fingerprints
from harlab.data.labelling.annotations import Annotation
from harlab.data.labelling.labeller import Labeller
from harlab.data.labelling.labels import Classes
from harlab.data.plan import DataPlan
from harlab.data.reading.feed import Feed
from harlab.data.reading.fusion import Recipe, clock_shifts, fuse
from harlab.data.reading.rows import RowReader
from harlab.data.reading.takes import Take
from harlab.data.timing.clock import Span
from harlab.data.windows import Recording


@dataclass(frozen=True, eq=False)
class Loaded:
    take: Take
    recipes: dict[str, Recipe]  # by source
    annotation: Annotation | None
    spans: dict[Feed, list[Span]]
    audits: dict[Feed, StreamAudit]
    prints: dict[tuple[Feed, str], list[str]]  # of each device's first sensor

    @classmethod
    def read(
        cls,
        take: Take,
        recipes: dict[str, Recipe],
        annotation: Annotation | None,
        readers: list[RowReader],
        plan: DataPlan,
    ) -> "Loaded":
        feeds = [Feed(reader, plan.data) for reader in readers]
        spans = {feed: list(_within_memory(feed)) for feed in feeds}
        audits = {
            feed: audit_stream(feed, own, subject=take.subject, recording=take.name)
            for feed, own in spans.items()
        }
        prints = {}
        for feed, own in spans.items():
            for device in dict.fromkeys(column.device for column in feed.columns):
                rows = [at for at, column in enumerate(feed.columns) if column.device == device][:3]
                prints[feed, device] = fingerprints(
                    np.hstack([span.rows.values[rows, span.first : span.stop] for span in own])
                )
        return cls(take, recipes, annotation, spans, audits, prints)

    def spellings(self) -> list[str]:
        """Its labels, as they are written."""
        if self.annotation:
            return list(self.annotation.rows["label"])
        return [self.take.label or "", *(text for feed in self.spans for text in feed.labels)]

    def cut(
        self, classes: Classes, framing: Framing, plan: DataPlan
    ) -> tuple[dict[str, Cut], list[tuple[str, str]]]:
        """The cut for each source, and findings by file. The rows are let go."""
        shifts = clock_shifts(self.spans)
        labeller = Labeller(self.take, self.annotation, shifts, classes, plan)
        findings = labeller.findings(max(audit.duration_s for audit in self.audits.values()))
        cuts = {}
        for source, recipe in self.recipes.items():
            feeds = self._feeds(source)
            blocks = fuse(recipe, {feed: self.spans[feed] for feed in feeds}, shifts, framing.rate)
            labelled = ((block, piece.start, labeller(piece, feeds)) for block, piece in blocks)
            files = tuple(dict.fromkeys(feed.name for feed in feeds))
            used = {(term.stream, term.column.device) for terms in recipe for term in terms}
            own = [
                found[:KEPT] for (feed, device), found in self.prints.items() if (feed.stream, device) in used
            ]
            prints = tuple(chain(*own))
            reference, stretches, seconds = cut_recording(labelled, framing)
            cuts[source] = Cut(
                Recording(self.take.subject, self.take.name, files, prints, reference), stretches, seconds
            )
            alone = max(self.audits[feed].duration_s - self.audits[feed].gap_s for feed in feeds)
            notes = {
                f"Over a fifth is lost to {source!r}, whose files share too little time.": sum(seconds)
                < 0.8 * alone - 1,
                "It is shorter than a window.": not stretches,
                "None of it is labelled.": stretches and not len(reference.label),
            }
            findings += [(files[0], note) for note, holds in notes.items() if holds]
        for spans in self.spans.values():
            spans.clear()
        return cuts, findings

    def _feeds(self, source: str) -> list[Feed]:
        own = {feed.stream: feed for feed in self.spans}
        return list(dict.fromkeys(own[term.stream] for terms in self.recipes[source] for term in terms))


def _within_memory(feed: Feed) -> Iterator[Span]:
    """A packed file shows its size only as it is read."""
    for span in feed.spans:
        check_memory(feed.samples * (20 + 4 * len(feed.columns)))
        yield span
