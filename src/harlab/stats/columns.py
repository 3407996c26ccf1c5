"""A table's columns as numbers or as labels, and its rows by label."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from harlab import tables
from harlab.errors import DataError, OptionError
from harlab.stats import wording
from harlab.stats.samples import Codes, Floats, numbers

_BLANKS = tables.MISSING - {"null"}  # a common name for a baseline model


@dataclass(frozen=True)
class Labels:
    """`codes` index `names`, and are -1 for a blank."""

    codes: Codes
    names: tuple[str, ...]


def column(frame: pd.DataFrame, name: str) -> "pd.Series[float]":
    """The column with this name, in any letter case."""
    return frame[tables.find_column(frame, name)]


def values_of(frame: pd.DataFrame, name: str) -> Floats:
    """A column as floats, with NaN for blanks."""
    series = column(frame, name)
    return numbers(series if series.dtype.kind in "fiub" else tables.numbers(frame, name), f"Column {name!r}")


def labels_of(frame: pd.DataFrame, name: str) -> Labels:
    """A column as labels in natural order (s2 before s10), or in that of its categories.

    The order of the rows has no effect. Spaces around a label are ignored, and 1.0 is 1. Text such as NA is
    a blank, and labels that differ only in case are refused; categories are taken as they are.
    """
    series = column(frame, name)
    ordered = isinstance(series.dtype, pd.CategoricalDtype) or series.dtype.kind in "iuf"
    codes, distinct = pd.factorize(series, sort=ordered)
    texts = [_text(label) for label in distinct.tolist()]
    names = [text for text in dict.fromkeys(texts) if text]
    if not ordered:
        names = sorted((text for text in names if text.casefold() not in _BLANKS), key=_natural)
        for first, second in pairwise(names):
            if first.casefold() == second.casefold():
                raise DataError(
                    f"Column {name!r} holds both {first!r} and {second!r}. Spell them alike if they are the "
                    "same, or rename one if they are not."
                )
    places = {text: place for place, text in enumerate(names)}
    return Labels(
        np.array([places.get(text, -1) for text in [*texts, ""]], dtype=np.intp)[codes], tuple(names)
    )


def each_row(frame: pd.DataFrame) -> Labels:
    """Labels for a table in which each row is a subject of its own."""
    return Labels(np.arange(len(frame)), ())


def check_distinct(frame: pd.DataFrame, **roles: str | None) -> None:
    """Refuse one column in two roles."""
    seen: dict[object, str] = {}
    for role, name in roles.items():
        if name is not None and seen.setdefault(found := column(frame, name).name, role) != role:
            raise OptionError(f"Column {name!r} is given as both {seen[found]} and {role}. Name two columns.")


def select(frame: pd.DataFrame, where: Mapping[str, str | float]) -> pd.DataFrame:
    """The rows in which each named column has the given value, in any letter case."""
    for name, wanted in where.items():
        labels = labels_of(frame, name)
        matches = [code for code, label in enumerate(labels.names) if _same(label, _text(wanted))]
        if not matches:
            raise DataError(
                f"No row has {name} = {wanted!r}. That column holds: {wording.listing(labels.names)}."
            )
        frame = frame[np.isin(labels.codes, matches)]
    return frame


def _text(label: object) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()


def _natural(text: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold()), text.casefold()


def _same(label: str, wanted: str) -> bool:
    return label.casefold() == wanted.casefold() or label == wanted.removesuffix(".0")
