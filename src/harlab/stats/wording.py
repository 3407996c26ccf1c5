"""Numbers as a paper prints them."""

import math
from collections.abc import Sequence

from harlab.stats.result import Interval


def number(value: float, scale: float | None = None) -> str:
    """`value` to the decimal place of the third significant digit of `scale` (by default, of itself)."""
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else str(value)
    if not scale or not math.isfinite(scale):
        scale = value
    decimals = max(0, 2 - math.floor(math.log10(abs(scale)))) if scale else 0
    return f"{value:z.{decimals}f}" if decimals < 9 else f"{value:.3g}"


def estimate(value: float, ci: Interval, confidence: float) -> str:
    """For example "-35.2 (95% CI -114.7 to 44.4)". The interval's width sets the digits."""
    if math.isnan(ci[0]) or math.isnan(ci[1]):
        return number(value)
    scale = (ci[1] - ci[0]) / 2
    return (
        f"{number(value, scale)} ({confidence * 100:g}% CI {number(ci[0], scale)} to {number(ci[1], scale)})"
    )


def p_value(p: float) -> str:
    """For example "p = 0.032". It never reads as 0, nor as 0.05 when it is below that."""
    if math.isnan(p):
        return "p undefined"
    if p < 0.001:
        return "p < 0.001"
    return f"p = {min(p, 0.0499):.4f}" if 0.0495 <= p < 0.05 else f"p = {p:.3f}"


def statistic(symbol: str, value: float, df: float | tuple[float, float]) -> str:
    """For example "t(9) = -4.06". Sums of ranks keep all their digits."""
    dfs = df if isinstance(df, tuple) else (df,)
    brackets = "" if math.isnan(dfs[0]) else f"({', '.join(f'{round(each, 1):.10g}' for each in dfs)})"
    return f"{symbol}{brackets} = {f'{value:.12g}' if symbol in ('U', 'V') else number(value)}"


def count(n: int, noun: str) -> str:
    """For example "1 subject" or "3 subjects"."""
    return f"{n} {noun}{'' if n == 1 else 's'}"


def listing(names: Sequence[object], *, most: int = 8, separator: str = ", ") -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return separator.join(map(str, names[:most])) + rest


def left_out(n: int, noun: str) -> str:
    """A clause that ends a sentence when anything was missing."""
    return f"; {count(n, noun)} left out" if n else ""
