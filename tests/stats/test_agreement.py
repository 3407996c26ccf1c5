import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats as scipy

from harlab import stats
from harlab.report.agreement import bland_altman_figure

METHODS = {"measured": "device", "reference": "gold"}


def trials(rng, counts):
    """Differences have mean 1, SD 0.8 between subjects and SD 0.6 within: the true limits are 1 ± 1.96."""
    subject = np.repeat(np.arange(len(counts)), counts)
    middle = rng.normal(20, 3, len(counts))[subject] + rng.normal(size=len(subject))
    difference = rng.normal(1, 0.8, len(counts))[subject] + rng.normal(0, 0.6, len(subject))
    return pd.DataFrame(
        {"subject": subject, "device": middle + difference / 2, "gold": middle - difference / 2}
    )


def test_single_pairs_by_hand():
    frame = pd.DataFrame({"device": [2, 5, 5, 10, 8, None], "gold": [1, 3, 5, 7, 9, 4]})
    result = stats.agree(frame, **METHODS, limit_interval="ba1986")
    sd, t = math.sqrt(2.5), 2.776445105
    assert (result.n, result.missing, result.bias, result.sd) == approx((5, 1, 1, sd))
    assert result.loa == approx((1 - 1.96 * sd, 1 + 1.96 * sd))
    assert result.bias_ci == approx((1 - t * sd / 5**0.5, 1 + t * sd / 5**0.5))
    assert result.loa_ci[1][1] == approx(1 + 1.96 * sd + t * sd * 0.6**0.5)
    assert (result.mae.value, result.rmse.value, result.ccc.value) == approx((1.4, 3**0.5, 13.6 / 16.6))
    line = scipy.linregress([1.5, 4, 5, 8.5, 8.5], [1, 2, 0, 3, -1])
    assert (result.proportional.slope, result.proportional.p) == approx((line.slope, line.pvalue))
    icc = stats.icc(frame, raters=["device", "gold"]).chosen
    assert (result.icc.value, *result.icc.ci) == approx((icc.icc, *icc.ci))


def test_repeated_pairs_weigh_subjects_equally():
    frame = pd.DataFrame({"subject": list("aaaabb"), "device": [0, 2, 0, 2, 4, 6], "gold": 0})
    result = stats.bland_altman(frame, **METHODS, subject="subject")
    assert (result.bias, result.components.pooled_bias) == approx((3, 14 / 6))
    assert result.sd**2 == approx(8 + (1 - 3 / 8) * 1.5)
    assert stats.repeatability(frame, value="device", subject="subject").sem == approx(1.5**0.5)


@pytest.mark.parametrize("counts", [[1] * 20, [2, 9, 4, 6] * 5], ids=["single", "repeated"])
def test_intervals_cover_the_truth(counts):
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        result = stats.agree(trials(rng, counts), **METHODS, subject="subject", resamples=200)
        intervals = [result.bias_ci, *result.loa_ci, result.proportional.ci, result.rmse.ci, result.ccc.ci]
        truths = [1, -0.96, 2.96, 0, 2**0.5, 39 / 43]
        covered.append([low <= truth <= high for truth, (low, high) in zip(truths, intervals, strict=True)])
    coverage = np.mean(covered, axis=0)
    assert coverage[:4] == approx([0.95] * 4, abs=0.03)
    assert coverage[4:].min() > 0.88  # approximate intervals, which run a little short with 20 subjects


def test_copying_trials_does_not_narrow_the_bootstrap():
    frame = trials(np.random.default_rng(1), [3] * 12)
    once, copied = (
        stats.agree(rows, **METHODS, subject="subject") for rows in (frame, pd.concat([frame] * 9))
    )
    assert copied.mae.ci == approx(once.mae.ci)
    assert copied.bias_ci == approx(once.bias_ci)
    assert stats.agree(frame[::-1], **METHODS, subject="subject").icc.ci == approx(once.icc.ci)
    assert stats.agree(frame, **METHODS, subject="subject", seed=1).icc.ci != once.icc.ci


def test_points_outside_the_limits_are_listed_and_drawn_apart():
    frame = trials(np.random.default_rng(2), [1] * 15).set_axis(range(100, 115))
    frame.loc[107, "device"] += 30
    result = stats.agree(frame, **METHODS, subject="subject")
    assert [(point.row, point.subject) for point in result.outside] == [(107, "7")]
    (axes,) = bland_altman_figure(result).axes
    assert [len(points.get_offsets()) for points in axes.collections] == [14, 1]
    assert sorted(line.get_ydata()[0] for line in axes.lines) == sorted([0, result.bias, *result.loa])


def test_a_constant_reference_keeps_the_limits_and_flags_the_indices():
    frame = trials(np.random.default_rng(3), [2] * 6).assign(gold=20)
    result = stats.agree(frame, **METHODS, subject="subject")
    assert result.loa[0] < result.bias < result.loa[1]
    assert result.icc.undefined and result.ccc.undefined
    assert result.to_dict()["icc"]["value"] is None


@pytest.mark.parametrize("counts", [[1], [4], [2] * 6])
def test_users_text_is_never_parsed_as_mathtext(tmp_path, counts):
    frame = trials(np.random.default_rng(4), counts).rename(columns={"device": r"$\oops$"})
    result = stats.agree(frame, measured=r"$\oops$", reference="gold", subject="subject")
    figure = bland_altman_figure({"$^^$": result}, title="$_$", unit="$^$")
    figure.savefig(tmp_path / "plot.png", dpi=30)
    assert figure.axes[0].get_ylabel() == r"$\oops$ − gold ($^$)"
