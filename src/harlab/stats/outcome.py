"""The result of a significance test."""

from dataclasses import dataclass
from math import isnan, nan

import pandas as pd

from harlab.stats import wording
from harlab.stats.distributions import Alternative
from harlab.stats.result import NO_INTERVAL, Interval, Result


@dataclass(frozen=True)
class Effect:
    """A unit-free effect size. Where it has a sign, it is positive when the first sample is larger."""

    name: str
    value: float = nan
    ci: Interval = NO_INTERVAL


@dataclass(frozen=True, kw_only=True, repr=False)
class TestResult(Result):
    """One test. `n` counts pairs or values, with a count for each independent sample.

    `estimate` is the quantity named by `estimand`, in the data's unit, and `ci` is its interval.
    """

    __test__ = False  # users' test modules import this name

    test: str
    n: int | tuple[int, ...]
    missing: int = 0
    symbol: str
    statistic: float = nan
    df: float | tuple[float, float] = nan
    p: float = nan
    alternative: Alternative = "two-sided"
    estimand: str = ""
    estimate: float = nan
    ci: Interval = NO_INTERVAL
    confidence: float = 0.95
    effect: Effect

    def to_frame(self) -> pd.DataFrame:
        row = {name: getattr(self, name) for name in ("test", "n", "missing", "statistic", "df", "p")}
        row |= {"estimate": self.estimate, "ci_low": self.ci[0], "ci_high": self.ci[1]}
        return pd.DataFrame([row | {"effect": self.effect.name, "effect_size": self.effect.value}])

    def summary(self) -> str:
        sizes = ", ".join(map(str, self.n)) if isinstance(self.n, tuple) else self.n
        sample = f"(n = {sizes}{wording.left_out(self.missing, 'incomplete observation')})"
        if self.undefined:
            return f"The {self.test} is undefined: {self.undefined} {sample}."
        sides = "" if self.alternative == "two-sided" else f"one-sided ({self.alternative}) "
        parts = [wording.statistic(self.symbol, self.statistic, self.df), sides + wording.p_value(self.p)]
        if not isnan(self.estimate):
            parts.insert(0, f"{self.estimand} {wording.estimate(self.estimate, self.ci, self.confidence)}")
        if not isnan(self.effect.value):
            parts.append(f"{self.effect.name} = {self.effect.value:z.2f}")
        return f"The {self.test} gave {', '.join(parts)} {sample}."
