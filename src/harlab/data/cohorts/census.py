"""Count a cohort's windows by source, subject and class."""

from collections.abc import Mapping

import numpy as np

from harlab.data.audit import ClassCount, SourceAudit, some
from harlab.data.cohorts.assembly import Cut
from harlab.data.labelling.labels import Classes
from harlab.data.windows import UNLABELLED, Windows


def count_windows(
    by_source: Mapping[str, Windows], cuts: Mapping[str, list[Cut]], classes: Classes
) -> tuple[list[SourceAudit], list[ClassCount], list[str]]:
    """The sources' summaries, the counts, and notes on what is absent."""
    sources, counts, notes = [], [], []
    if classes.unused:
        notes.append(f"No label is {', '.join(map(repr, classes.unused))}, which [labels] names.")
    for source, windows in by_source.items():
        if lost := [name for name in classes.names if name not in windows.classes]:
            notes.append(
                f"These labels never fill most of a window, so they are no class: {', '.join(lost)}."
            )
        seconds = sum(sum(cut.seconds) for cut in cuts[source])
        subjects = {
            subject: at for at, subject in enumerate(dict.fromkeys(one.subject for one in windows.recordings))
        }
        owner = np.array([subjects[one.subject] for one in windows.recordings])[windows.recording]
        known = windows.label != UNLABELLED
        table = np.zeros((len(subjects), len(windows.classes)), np.int64)
        np.add.at(table, (owner[known], windows.label[known]), 1)
        counts += [
            ClassCount(source=source, subject=subject, label=label, windows=count)
            for subject, row in zip(subjects, table.tolist(), strict=True)
            for label, count in zip(windows.classes, row, strict=True)
        ]
        labelled = sum(
            float((one.reference.end_s - one.reference.start_s).sum()) for one in windows.recordings
        )
        unlabelled = max(round(seconds - labelled, 3), 0.0)
        sources.append(
            SourceAudit(
                source=source,
                channels=windows.channels,
                rate_hz=windows.rate,
                window_samples=windows.length,
                step_samples=windows.step,
                subjects=len(subjects),
                recordings=len(windows.recordings),
                windows=int(known.sum()),
                signal_s=seconds,
                unlabelled_s=unlabelled,
            )
        )
        if unlabelled:
            share = f"{unlabelled:.1f} s ({unlabelled / seconds:.1%})"
            notes.append(f"{share} of the source {source!r} has no label and is neither learnt nor scored.")
        if empty := [subject for subject, row in zip(subjects, table, strict=True) if not row.any()]:
            notes.append(f"No labelled window comes from {some(empty, 'subjects')}.")
        for label, column in zip(windows.classes, table[table.any(axis=1)].T, strict=True):
            if not column.all():
                notes.append(
                    f"The class {label!r} has windows from {sum(column > 0)} of {len(column)} subjects."
                )
    return sources, counts, list(dict.fromkeys(notes))
