"""From a long table to one value per subject and group, and whether those values are paired."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harlab.errors import DataError, OptionError
from harlab.stats import wording
from harlab.stats.columns import Labels, check_distinct, each_row, labels_of, values_of
from harlab.stats.samples import Codes, Floats, means_by


@dataclass(frozen=True)
class Rows:
    """The rows that are analysed. Groups and subjects are numbered from 0 without gaps."""

    value: Floats
    group: Codes
    subject: Codes
    fit: Codes


@dataclass(frozen=True)
class Design:
    """`samples` holds each group's subject means; when `paired`, in one order of subjects."""

    samples: dict[str, Floats]
    paired: bool
    rows: Rows
    missing: int
    dropped: tuple[str, ...]
    notes: tuple[str, ...]


def find_design(
    frame: pd.DataFrame,
    *,
    value: str,
    by: str | None,
    subject: str | None,
    fit: str | None,
    levels: Sequence[str] | None,
    paired: bool | None,
) -> Design:
    """Average repeats per subject, and match subjects across groups unless `paired` is False."""
    check_distinct(frame, value=value, by=by, subject=subject, fit=fit)
    values, single = values_of(frame, value), Labels(np.zeros(len(frame), dtype=np.intp), (value,))
    groups = single if by is None else labels_of(frame, by)
    subjects = each_row(frame) if subject is None else labels_of(frame, subject)
    fits = single if fit is None else labels_of(frame, fit)
    order = _group_order(groups, levels)
    asked = np.isin(groups.codes, [*order, -1])
    usable = asked & ~np.isnan(values) & (groups.codes >= 0) & (subjects.codes >= 0) & (fits.codes >= 0)
    if not usable.any():
        raise DataError(f"No row has a number in {value!r} along with its labels. Check the column names.")
    notes, filled = [], np.bincount(groups.codes[usable], minlength=len(groups.names)) > 0
    if empty := [groups.names[code] for code in order if not filled[code]]:
        notes.append(f"Left out for having no values: {wording.listing(empty)}.")
    order = [code for code in order if filled[code]]
    place = np.zeros(len(groups.names), dtype=np.intp)
    place[order] = np.arange(len(order))
    group, k, missing = place[groups.codes], len(order), int(np.sum(asked & ~usable))

    groups_of_subject = np.bincount(np.unique(subjects.codes[usable] * k + group[usable]) // k)
    overlap, whole = int(np.sum(groups_of_subject > 1)), groups_of_subject == k
    if paired is None:
        paired = _is_paired(overlap, int(whole.sum()), int(np.count_nonzero(groups_of_subject)))
    dropped: tuple[str, ...] = ()
    if paired:
        if not whole.any():
            raise DataError("No subject has a value in every group, so the groups cannot be paired.")
        dropped = tuple(subjects.names[code] for code in np.flatnonzero(~whole & (groups_of_subject > 0)))
        usable &= np.isin(subjects.codes, np.flatnonzero(whole))
    if dropped:
        notes.append(
            f"Left out of every test, for lacking a value in some group: {wording.listing(dropped)}."
        )

    rows = Rows(values[usable], group[usable], _renumbered(subjects.codes[usable]), fits.codes[usable])
    cells, cell = np.unique(rows.group * len(frame) + rows.subject, return_inverse=True)
    if len(cells) < len(cell):
        notes.append(f"Repeats were averaged per subject: {len(cell)} rows became {len(cells)} values.")
    means = np.split(means_by(cell, rows.value), np.cumsum(np.bincount(cells // len(frame)))[:-1])
    samples = {groups.names[code]: sample for code, sample in zip(order, means, strict=True)}
    return Design(samples, paired and k > 1, rows, missing, dropped, tuple(notes))


def _renumbered(codes: Codes) -> Codes:
    return np.unique(codes, return_inverse=True)[1]


def _group_order(groups: Labels, levels: Sequence[str] | None) -> list[int]:
    if levels is None:
        return list(range(len(groups.names)))
    if unknown := [level for level in levels if str(level) not in groups.names]:
        raise OptionError(
            f"No group is named {unknown[0]!r}. The groups are: {wording.listing(groups.names)}."
        )
    return [groups.names.index(level) for level in dict.fromkeys(map(str, levels))]


def _is_paired(overlap: int, whole: int, total: int) -> bool:
    if overlap and 2 * whole <= total:
        raise DataError(
            f"Only {whole} of {total} subjects have a value in every group, so the design is unclear. Use "
            "--paired (paired=True) to analyse those alone, or --independent (paired=False) if the same name "
            "in two groups means two people."
        )
    return overlap > 0
