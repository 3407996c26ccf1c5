"""Corrections for testing many hypotheses at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from harlab.errors import DataError
from harlab.stats import wording
from harlab.stats.result import Result
from harlab.stats.samples import Floats, check_choice, numbers

Correction = Literal["holm", "bh", "by", "bonferroni", "none"]


def _holm(p: Floats) -> Floats:
    return np.maximum.accumulate(p * np.arange(len(p), 0, -1))


def _bh(p: Floats) -> Floats:
    return np.minimum.accumulate((p * len(p) / np.arange(1, len(p) + 1))[::-1])[::-1]


# Each takes p values in rising order.
CORRECTIONS: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "holm": ("Holm", _holm),
    "bh": ("Benjamini-Hochberg", _bh),
    "by": ("Benjamini-Yekutieli", lambda p: _bh(p) * np.sum(1 / np.arange(1, len(p) + 1))),
    "bonferroni": ("Bonferroni", lambda p: p * len(p)),
    "none": ("no", lambda p: p),
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Adjustment(Result):
    """Adjusted p values in the order given. `n` is the family's size, which leaves out the missing."""

    method: Correction
    n: int
    missing: int
    p: tuple[float, ...]
    p_adjusted: tuple[float, ...]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"p": self.p, "p_adjusted": self.p_adjusted})

    def summary(self) -> str:
        missing = wording.left_out(self.missing, "missing p value")
        return (
            f"After {CORRECTIONS[self.method][0]} correction, {sum(p < 0.05 for p in self.p_adjusted)} of "
            f"{wording.count(self.n, 'test')} had p < 0.05{missing}."
        )


def adjust(p: ArrayLike, method: Correction = "holm") -> Adjustment:
    """Adjust a family of p values. A missing one stays missing and is not counted.

    "holm" and "bonferroni" bound the chance of any false positive. "bh" (Benjamini-Hochberg) and "by"
    (Benjamini-Yekutieli, for any dependence) bound the expected share of false positives among the findings.
    """
    check_choice("correction", method, CORRECTIONS)
    raw = numbers(p, "p")
    if (wrong := (raw < 0) | (raw > 1)).any():
        raise DataError(f"p values lie from 0 to 1, but one is {raw[wrong][0]}.")
    n = int(np.count_nonzero(~np.isnan(raw)))
    order = np.argsort(raw)[:n]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.minimum(CORRECTIONS[method][1](raw[order]), 1)
    return Adjustment(
        method=method, n=n, missing=len(raw) - n, p=tuple(raw.tolist()), p_adjusted=tuple(adjusted.tolist())
    )


def holm(p: ArrayLike) -> Adjustment:
    """Holm's step-down correction."""
    return adjust(p, "holm")


def benjamini_hochberg(p: ArrayLike) -> Adjustment:
    """Benjamini and Hochberg's false discovery rate."""
    return adjust(p, "bh")
