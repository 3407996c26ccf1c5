"""The result of `compare`, and how it reads."""

from dataclasses import asdict, dataclass
from math import isnan

import pandas as pd

from harlab.errors import OptionError
from harlab.stats import wording
from harlab.stats.contrasts import Method
from harlab.stats.multiplicity import CORRECTIONS, Correction, adjust
from harlab.stats.omnibus import OmnibusTest
from harlab.stats.pairs import Pair, pairs_frame, significance_level
from harlab.stats.result import Interval, Result

# The columns that stand beside each method's own p.
_BESIDE = {
    "mean": ["rank_p", "shapiro_p"],
    "rank": [],
    "normality": ["shapiro_p", "levene_p", "test"],
}


@dataclass(frozen=True, kw_only=True)
class Group:
    """One group's `n` subjects, after their repeats were averaged. `ci` is the interval of the mean."""

    name: str
    n: int
    mean: float
    ci: Interval
    sd: float
    median: float
    shapiro_p: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Result):
    """Groups by name, and their pairs. Intervals are each for one pair, and are not widened for the family.

    `missing` counts rows with a blank. `dropped` names the subjects that lacked a value in some group.
    """

    value: str
    method: Method
    correction: Correction
    confidence: float
    paired: bool
    against: float | None
    groups: dict[str, Group]
    pairs: tuple[Pair, ...]
    omnibus: OmnibusTest | None
    missing: int
    dropped: tuple[str, ...]

    def pair(self, a: str, b: str) -> Pair:
        """`a` minus `b`, whichever way round it was computed."""
        for pair in self.pairs:
            if (pair.a, pair.b) in ((a, b), (b, a)):
                return pair if pair.a == a else pair.swapped()
        raise OptionError(f"{a!r} and {b!r} were not compared. Groups: {wording.listing(list(self.groups))}.")

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair."""
        beside = _BESIDE[self.method]
        if self.paired or self.against is not None:
            beside = [name for name in beside if name != "levene_p"]
        return pairs_frame(self.pairs).assign(
            **{name: [getattr(pair, name) for pair in self.pairs] for name in beside}
        )

    def groups_frame(self) -> pd.DataFrame:
        """A row for each group."""
        rows = [
            asdict(group) | {"ci_low": group.ci[0], "ci_high": group.ci[1]} for group in self.groups.values()
        ]
        columns = ["name", "n", "mean", "ci_low", "ci_high", "sd", "median"]
        return pd.DataFrame(rows, columns=columns).rename(columns={"name": "group"})

    def summary(self) -> str:
        sizes = [group.n for group in self.groups.values()]
        sample = f"n = {sizes[0] if self.paired else wording.listing(sizes)}"
        sample += wording.left_out(len(self.dropped), "incomplete subject")
        sample += wording.left_out(self.missing, "incomplete row")
        if self.undefined:
            return f"The comparison of {self.value} is undefined: {self.undefined} ({sample})."
        return f"{self._of_one() if len(self.pairs) == 1 else self._of_many()} ({sample}){self._caveats()}."

    def _of_one(self) -> str:
        (pair,) = self.pairs
        kind = "mean" if pair.symbol == "t" else "Hodges-Lehmann"
        statistic = wording.statistic(pair.symbol, pair.statistic, pair.df)
        return (
            f"The {kind} difference in {self.value}, {pair.a} minus {pair.b}, was "
            f"{wording.estimate(pair.difference, pair.ci, self.confidence)}; {pair.test}, {statistic}, "
            f"{wording.p_value(pair.p)}, {pair.effect.name} = {wording.number(pair.effect.value, 1)}"
        )

    def _of_many(self) -> str:
        tested = [pair for pair in self.pairs if not pair.undefined]
        found = [
            f"{pair.a} minus {pair.b} = {wording.estimate(pair.difference, pair.ci, self.confidence)}, "
            f"adjusted {wording.p_value(pair.p_adjusted)}"
            for pair in sorted(tested, key=lambda pair: pair.p)
            if pair.significant
        ]
        omnibus = ""
        if (test := self.omnibus) and not test.undefined:
            statistic = wording.statistic(test.symbol, test.statistic, test.df)
            omnibus = f" after the {test.test} ({statistic}, {wording.p_value(test.best_p)})"
        return (
            f"By the {' or the '.join(dict.fromkeys(pair.test for pair in tested))} with "
            f"{CORRECTIONS[self.correction][0]} correction{omnibus}, {self.value} differed significantly in "
            f"{len(found)} of {wording.count(len(tested), 'comparison')}"
            f"{': ' if found else ''}{wording.listing(found, most=4, separator='; ')}"
        )

    def _caveats(self) -> str:
        """What a reader should know beside the verdict: tests that disagree, or how the test was chosen."""
        alpha, only = significance_level(self.confidence), self.pairs[0]
        if self.method == "normality" and len(self.pairs) == 1:
            levene = "" if isnan(only.levene_p) else f" and Levene {wording.p_value(only.levene_p)}"
            return f"; chosen by Shapiro-Wilk {wording.p_value(only.shapiro_p)}{levene}"
        text = self._clause("the test is undefined", [pair for pair in self.pairs if pair.undefined], only.p)
        if self.method == "mean":
            ranks = adjust([pair.rank_p for pair in self.pairs], self.correction).p_adjusted
            opposed = [
                pair
                for pair, p in zip(self.pairs, ranks, strict=True)
                if not isnan(p + pair.p) and (p < alpha) != pair.significant
            ]
            skewed = [pair for pair in self.pairs if pair.shapiro_p < alpha]
            text += self._clause("the rank test disagrees on significance", opposed, only.rank_p)
            text += self._clause("Shapiro-Wilk rejects normality", skewed, only.shapiro_p)
        return text

    def _clause(self, text: str, pairs: list[Pair], p_of_only_pair: float) -> str:
        if not pairs:
            return ""
        if len(self.pairs) == 1:
            return f"; {text} ({wording.p_value(p_of_only_pair)})"
        return f"; {text} for {wording.listing([f'{pair.a} vs {pair.b}' for pair in pairs], most=3)}"
