"""One contrast in a family of pairwise tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan

import pandas as pd

from harlab.stats.multiplicity import Correction, adjust
from harlab.stats.outcome import Effect, TestResult
from harlab.stats.result import Interval


@dataclass(frozen=True, kw_only=True)
class Pair:
    """Group `a` minus group `b`. `p` belongs to `test`, and `significant` goes by `p_adjusted`.

    `compare` also fills in what stands beside the test: the rank test's p and, unless its method is
    "rank", Shapiro-Wilk's (of the differences, or the smaller of the two groups'). Levene's is there when it
    chose the test.
    """

    a: str
    b: str
    difference: float
    ci: Interval
    p: float
    p_adjusted: float = nan
    significant: bool = False
    effect: Effect
    test: str
    n: int | tuple[int, ...]
    symbol: str
    statistic: float
    df: float | tuple[float, float]
    rank_p: float = nan
    shapiro_p: float = nan
    levene_p: float = nan
    undefined: str | None = None

    @classmethod
    def of(
        cls,
        a: str,
        b: str,
        test: TestResult,
        *,
        rank_p: float = nan,
        shapiro_p: float = nan,
        levene_p: float = nan,
    ) -> "Pair":
        """The pair that one test describes, before any correction."""
        return cls(
            a=a,
            b=b,
            difference=test.estimate,
            ci=test.ci,
            p=test.p,
            effect=test.effect,
            test=test.test,
            n=test.n,
            symbol=test.symbol,
            statistic=test.statistic,
            df=test.df,
            rank_p=rank_p,
            shapiro_p=shapiro_p,
            levene_p=levene_p,
            undefined=test.undefined,
        )

    def swapped(self) -> "Pair":
        """The same contrast as `b` minus `a`. `statistic` stays that of the test as it was run."""
        effect = Effect(self.effect.name, -self.effect.value, (-self.effect.ci[1], -self.effect.ci[0]))
        n = self.n[::-1] if isinstance(self.n, tuple) else self.n
        ci = (-self.ci[1], -self.ci[0])
        return replace(self, a=self.b, b=self.a, difference=-self.difference, ci=ci, effect=effect, n=n)


def corrected(
    pairs: Sequence[Pair], correction: Correction, confidence: float, omnibus_p: float = 0.0
) -> tuple[Pair, ...]:
    """The pairs as one family. None is significant unless the omnibus test before them was."""
    alpha = significance_level(confidence)
    adjusted = adjust([pair.p for pair in pairs], correction).p_adjusted
    return tuple(
        replace(pair, p_adjusted=p, significant=p < alpha and omnibus_p < alpha)
        for pair, p in zip(pairs, adjusted, strict=True)
    )


def significance_level(confidence: float) -> float:
    """One minus the confidence, rounded so that a p of exactly 0.05 is not below it."""
    return round(1 - confidence, 12)


def pairs_frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    """A row for each pair."""
    columns = ["a", "b", "difference", "ci_low", "ci_high", "p", "p_adjusted", "significant", "effect_size"]
    rows = [(x.a, x.b, x.difference, *x.ci, x.p, x.p_adjusted, x.significant, x.effect.value) for x in pairs]
    return pd.DataFrame(rows, columns=columns)
