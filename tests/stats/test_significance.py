"""Each test against SciPy where SciPy is right, and against enumeration or hand arithmetic elsewhere."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats as scipy

from harlab import stats
from harlab.errors import DataError, OptionError
from harlab.stats import shift

X, Y, Z = np.random.default_rng(1).normal([[0.6], [0], [0.2]], [[1], [2], [1]], (3, 14))
sides = pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
scores = st.lists(st.integers(-3, 3), min_size=2, max_size=6)


def tail(values, observed, alternative):
    values, centre = np.array(values), np.mean(values)
    beyond = {
        "less": values <= observed,
        "greater": values >= observed,
        "two-sided": abs(values - centre) >= abs(observed - centre) - 1e-9,
    }
    return beyond[alternative].mean()


@sides
def test_t_tests_match_scipy(alternative):
    side = {"alternative": alternative}
    for ours, theirs in [
        (stats.t_one_sample(X, against=0.2, **side), scipy.ttest_1samp(X, 0.2, **side)),
        (stats.t_paired(X, Y, **side), scipy.ttest_rel(X, Y, **side)),
        (stats.t_student(X, Y[:9], **side), scipy.ttest_ind(X, Y[:9], **side)),
        (stats.t_welch(X, Y[:9], **side), scipy.ttest_ind(X, Y[:9], equal_var=False, **side)),
    ]:
        assert (ours.statistic, ours.df, ours.p) == approx((theirs.statistic, theirs.df, theirs.pvalue))
        assert ours.ci == approx(tuple(theirs.confidence_interval()))


@pytest.mark.parametrize("offset", [0, -30, 3000])
def test_effect_interval_inverts_the_noncentral_t(offset):
    result = stats.t_one_sample(X + offset)
    noncentralities = np.array(result.effect.ci) * math.sqrt(14)
    assert scipy.nct.cdf(result.statistic, 13, noncentralities) == approx([0.975, 0.025], rel=1e-4)


def test_effect_sizes_by_hand():
    result = stats.t_welch([1, 2, 3], [3, 4, 5])
    assert (result.effect.value, result.hedges_g) == approx((-2, -2 * math.sqrt(2 / math.pi)))
    ranks = stats.mann_whitney([1, 2, 3], [3, 4, 5])
    assert (ranks.statistic, ranks.cles, ranks.effect.value, ranks.estimate) == approx(
        (0.5, 1 / 18, -8 / 9, -2)
    )


def test_series_are_paired_by_label_not_by_position():
    x, y = pd.Series(X), pd.Series(Y)
    assert stats.t_paired(x, y[::-1]).p == approx(scipy.ttest_rel(X, Y).pvalue)
    result = stats.t_paired(x[:-1], y[1:])
    assert (result.n, result.missing) == (12, 2)


def test_shapiro_and_levene_match_scipy_even_far_from_zero():
    assert stats.shapiro(X + 1e9).p == approx(scipy.shapiro(X).pvalue, rel=1e-4)
    for center, groups in itertools.product(["median", "mean"], [(X, Y), (X, Y, Z)]):
        ours = stats.levene(groups, center=center)
        assert (ours.statistic, ours.p) == approx(tuple(scipy.levene(*groups, center=center)))
    assert stats.levene([X, 5 * X], alternative="less").p == approx(stats.levene([X, 5 * X]).p / 2)


@sides
@given(scores.filter(any))
def test_wilcoxon_is_exact_with_ties_and_zeros(alternative, values):
    kept = np.array([value for value in values if value])
    ranks = scipy.rankdata(abs(kept))
    sums = [ranks @ signs for signs in itertools.product([0, 1], repeat=len(kept))]
    result = stats.wilcoxon(values, alternative=alternative)
    assert result.statistic == ranks[kept > 0].sum()
    assert result.p == approx(tail(sums, result.statistic, alternative))


@sides
@given(scores, scores.filter(np.ptp))
def test_mann_whitney_is_exact_with_ties(alternative, x, y):
    ranks = scipy.rankdata(x + y)
    sums = [sum(drawn) for drawn in itertools.combinations(ranks, len(x))]
    expected = tail(sums, ranks[: len(x)].sum(), alternative)
    assert stats.mann_whitney(x, y, alternative=alternative).p == approx(expected)


@sides
def test_large_samples_use_the_corrected_normal(alternative):
    x, y = np.random.default_rng(2).integers(0, 9, (2, 90))
    side = {"alternative": alternative}
    assert stats.wilcoxon(x, y, **side).p == approx(scipy.wilcoxon(x, y, correction=True, **side).pvalue)
    assert stats.mann_whitney(x, y, **side).p == approx(scipy.mannwhitneyu(x, y, **side).pvalue)


def test_a_far_tail_is_not_rounded_to_zero():
    assert stats.wilcoxon(np.arange(1, 71), p_method="exact").p == approx(2.0**-69, abs=0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_noise_neither_splits_ties_nor_hides_zeros(dtype):
    x, y = np.array([[0.1 + 0.2, 0.9, 0.5, 0.6, 1.3, 2.5], [0.3, 0.8, 0.4, 0.7, 1.1, 2.3]], dtype)
    result, whole = stats.wilcoxon(x, y), stats.wilcoxon([0, 1, 1, -1, 2, 2])
    assert (result.n_nonzero, result.statistic, result.p) == (5, 13, whole.p)


def test_rank_intervals_end_where_the_test_turns():
    for low, high, p in [
        (*stats.wilcoxon(X).ci, lambda at: stats.wilcoxon(X, against=at).p),
        (*stats.mann_whitney(X, Y).ci, lambda at: stats.mann_whitney(X - at, Y).p),
    ]:
        assert max(p(low - 1e-9), p(high + 1e-9)) < 0.05 < min(p(low + 1e-9), p(high - 1e-9))


def test_three_pairs_have_no_interval_and_say_so():
    result = stats.wilcoxon([1, 2, 4])
    assert result.p == 0.25
    assert result.to_dict()["ci"] == [None, None]
    assert "too small" in result.notes[0]


@pytest.mark.parametrize("decimals", [0, 9])
def test_estimates_by_counting_equal_those_by_sorting(monkeypatch, decimals):
    x, y = np.random.default_rng(3).normal(5, 3, (2, 120)).round(decimals)

    def estimates():
        return [[each.estimate, *each.ci] for each in (stats.wilcoxon(x), stats.mann_whitney(x, y[:75]))]

    by_sorting = estimates()
    monkeypatch.setattr(shift, "_MOST_HELD", 0)
    np.testing.assert_allclose(estimates(), by_sorting, atol=1e-12)


def test_omnibus_tests_match_scipy_with_ties():
    groups = dict(zip("xyz", np.round([X, Y, Z]), strict=True))
    for ours, theirs in [(stats.kruskal, scipy.kruskal), (stats.friedman, scipy.friedmanchisquare)]:
        result = ours(groups)
        assert (result.statistic, result.p) == approx(tuple(theirs(*groups.values())))
        assert [pair.a + pair.b for pair in result.pairs] == ["xy", "xz", "yz"]


def test_small_omnibus_tests_are_also_exact():
    assert stats.kruskal([[1, 2], [3, 4], [5, 6]]).p_exact == approx(6 / 90)
    assert stats.friedman([[1, 1, 1], [2, 2, 2], [3, 3, 3]]).p_exact == approx(1 / 36)
    x, y = [1, 2, 2, 5, 7], [2, 5, 8, 9, 9, 9]
    assert stats.kruskal([x, y]).p_exact == approx(stats.mann_whitney(x, y).p)


def test_dunn_is_two_sided_and_ignores_blanks():
    result = stats.kruskal({"a": [1, 2, None], "b": [3, 4], "c": [5, 6]}, posthoc="dunn")
    z = -4 / math.sqrt(3.5)
    assert (result.missing, result.pairs[1].statistic, result.pairs[1].p) == approx(
        (1, z, 2 * scipy.norm.cdf(z))
    )


def test_holm_by_hand_with_a_blank():
    result = stats.holm([0.04, None, 0.01, 0.03])
    assert result.p_adjusted == approx((0.06, math.nan, 0.03, 0.06), nan_ok=True)
    assert (result.n, result.missing) == (3, 1)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=12), st.sampled_from(["bh", "by"]))
def test_false_discovery_rates_match_scipy(p, method):
    assert stats.adjust(p, method).p_adjusted == approx(
        scipy.false_discovery_control(p, method=method).tolist()
    )


@pytest.mark.parametrize(
    "result",
    [
        stats.t_paired([0.3, 0.8, 1.2], [0.2, 0.7, 1.1]),
        stats.t_one_sample([]),
        stats.t_welch([1, 1], [2, 2]),
        stats.t_student([1], [2, 3]),
        stats.wilcoxon([0.1 + 0.2, 1], [0.3, 1]),
        stats.mann_whitney([1, 1], [1, 1]),
        stats.kruskal([[1, 1], [1], [1]]),
        stats.friedman([[1, 2], [1, 2]]),
        stats.levene([[0.1, 0.3], [0.2, 0.9]]),
    ],
    ids=lambda result: result.test,
)
def test_undefined_results_never_look_like_numbers(result):
    assert result.to_dict()["p"] is None
    assert f"is undefined: {result.undefined}" in result.summary()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: stats.t_paired([1, 2], [1, 2, 3]), DataError, "lengths"),
        (lambda: stats.t_one_sample([1, "two"]), DataError, "'two'"),
        (lambda: stats.wilcoxon([1, math.inf]), DataError, "inf"),
        (lambda: stats.shapiro([[1, 2], [3, 4]]), DataError, "shape"),
        (lambda: stats.adjust([0.1, 5]), DataError, "from 0 to 1"),
        (lambda: stats.t_welch(X, Y, alternative="bigger"), OptionError, "greater"),
        (lambda: stats.t_welch(X, Y, confidence=95), OptionError, "0.95"),
        (lambda: stats.wilcoxon(np.arange(2000), p_method="exact"), OptionError, "limited"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
