import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats as scipy

from harlab import stats
from harlab.errors import DataError, OptionError

COLUMNS = {"value": "score", "by": "model", "subject": "subject"}


def table(scores, folds=1):
    """(models, subjects, repeats) scores as a long table."""
    model, subject, repeat = np.indices(scores.shape).reshape(3, -1)
    columns = {"model": np.array(list("abcd"))[model], "subject": subject, "score": scores.ravel()}
    return pd.DataFrame(columns | {"fit": repeat * folds + subject % folds})


def null_scores(rng, shape, *, interaction=0.0, luck=0.0, folds=1):
    """No model is better. `luck` is the SD of a fit's effect, half of which a fold keeps over its repeats."""
    models, subjects, repeats = shape
    fits = rng.normal(size=(models, folds, repeats)) + (folds > 1) * rng.normal(size=(models, folds, 1))
    return (
        3 * rng.normal(size=(subjects, 1))
        + interaction * rng.normal(size=(models, subjects, 1))
        + luck * fits[:, np.arange(subjects) % folds]
        + rng.normal(size=shape)
    )


def share_significant(runs, make, **options):
    results = (stats.compare(make(), **COLUMNS, **options) for _ in range(runs))
    return np.mean([any(pair.significant for pair in result.pairs) for result in results])


SCORES = null_scores(np.random.default_rng(0), (3, 12, 4)) + np.array([0, 1.5, 0.1])[:, None, None]
MEANS = SCORES.mean(axis=2)


def test_repeats_are_averaged_and_subjects_paired_whatever_the_row_order():
    result = stats.compare(table(SCORES).sample(frac=1, random_state=0), **COLUMNS)
    pair, expected = result.pair("b", "a"), scipy.ttest_rel(MEANS[1], MEANS[0])
    assert (result.paired, pair.n, pair.significant) == (True, 12, True)
    assert (pair.p, *pair.ci) == approx((expected.pvalue, *expected.confidence_interval()))
    assert pair.rank_p == approx(scipy.wilcoxon(MEANS[1], MEANS[0]).pvalue)
    assert [pair.p_adjusted for pair in result.pairs] == approx(
        stats.holm([x.p for x in result.pairs]).p_adjusted
    )
    assert (result.groups["c"].mean, result.groups["c"].median) == approx(
        (MEANS[2].mean(), np.median(MEANS[2]))
    )


def test_different_subjects_get_welch():
    frame = table(SCORES).assign(subject=lambda rows: rows.model + rows.subject.astype(str))
    result = stats.compare(frame, **COLUMNS, levels=["b", "a"])
    assert not result.paired
    assert result.pairs[0].p == approx(scipy.ttest_ind(MEANS[1], MEANS[0], equal_var=False).pvalue)


def test_each_group_against_a_value():
    result = stats.compare(table(SCORES), **COLUMNS, against=0.5)
    assert [pair.p for pair in result.pairs] == approx(scipy.ttest_1samp(MEANS, 0.5, axis=1).pvalue.tolist())
    assert result.pair("a", "0.5").difference == approx(MEANS[0].mean() - 0.5)


def test_incomplete_subjects_and_blanks_are_named_and_counted():
    frame = table(SCORES).query("not (model == 'c' and subject == 7)").copy()
    frame.loc[0, "score"] = None
    result = stats.compare(frame, **COLUMNS)
    assert (result.dropped, result.missing, result.pairs[0].n) == (("7",), 1, 11)
    assert "1 incomplete subject left out; 1 incomplete row left out" in result.summary()


def test_slight_overlap_asks_which_design_is_meant():
    frame = table(SCORES[:2]).assign(subject=lambda rows: rows.subject + 9 * (rows.model == "b"))
    with pytest.raises(DataError, match="Only 3 of 21 subjects"):
        stats.compare(frame, **COLUMNS)
    assert stats.compare(frame, **COLUMNS, paired=True).pairs[0].n == 3
    assert stats.compare(frame, **COLUMNS, paired=False).pairs[0].n == (12, 12)


def test_rank_method_follows_an_omnibus_test_with_benjamini_hochberg():
    result = stats.compare(table(SCORES), **COLUMNS, method="rank")
    assert result.omnibus.p == approx(scipy.friedmanchisquare(*MEANS).pvalue)
    raw = [scipy.wilcoxon(MEANS[a], MEANS[b]).pvalue for a, b in [(0, 1), (0, 2), (1, 2)]]
    assert [pair.p_adjusted for pair in result.pairs] == approx(scipy.false_discovery_control(raw).tolist())
    independent = stats.compare(table(SCORES), **COLUMNS, method="rank", paired=False)
    assert independent.omnibus.p == approx(scipy.kruskal(*MEANS).pvalue)


BELL = scipy.norm.ppf(np.linspace(0.03, 0.97, 20))


@pytest.mark.parametrize(
    ("other", "test"), [(BELL + 1, "Student t"), (5 * BELL, "Welch t"), (np.exp(2 * BELL), "Mann-Whitney U")]
)
def test_normality_route_shows_each_choice(other, test):
    frame = table(np.array([BELL, other])[..., None])
    summary = stats.compare(frame, value="score", by="model", method="normality").summary()
    assert test in summary
    assert "chosen by Shapiro-Wilk" in summary
    assert ("Levene" in summary) == test.endswith(" t")


def test_summary_says_when_the_rank_test_and_shapiro_point_another_way():
    summary = stats.compare(pd.DataFrame({"gain": [*range(1, 15), 900]}), value="gain", against=0).summary()
    assert "rank test disagrees" in summary
    assert "Shapiro-Wilk rejects" in summary


def test_identical_groups_are_undefined_and_leave_the_family():
    result = stats.compare(table(SCORES[[0, 0, 1]]), **COLUMNS)
    assert result.pair("a", "b").undefined
    assert result.pair("a", "c").p_adjusted == approx(2 * result.pair("a", "c").p, abs=0)
    assert "undefined for a vs b" in result.summary()


def test_labels_are_read_as_people_type_them():
    frame = pd.DataFrame({"Group": ["g10 ", "g10", "g2", " g2", "NA"], "V": ["1", "2", "4", "7", "9"]})
    result = stats.compare(frame, value="v", by="group")
    assert (list(result.groups), result.missing, result.pairs[0].difference) == (["g2", "g10"], 1, 4)
    with pytest.raises(DataError, match="Spell them alike"):
        stats.compare(frame.replace("NA", "G2"), value="v", by="group")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"by": "score"},
        {"by": "model", "paired": True},
        {"by": "model", "levels": ["z"]},
        {"against": np.nan},
    ],
)
def test_options_that_cannot_work_are_refused(options):
    with pytest.raises(OptionError):
        stats.compare(table(SCORES), value="score", **options)


@pytest.mark.parametrize("interaction", [0, 1])
def test_false_positives_stay_near_five_percent(interaction):
    rng = np.random.default_rng(0)
    share = share_significant(500, lambda: table(null_scores(rng, (4, 23, 10), interaction=interaction)))
    assert 0.02 <= share <= 0.07


@pytest.mark.parametrize("repeats", [1, 4])
def test_folds_are_the_unit_when_their_subjects_share_fits(repeats):
    result = stats.compare(table(SCORES[..., :repeats], folds=5), **COLUMNS, fit="fit")
    means = SCORES[..., :repeats].mean(axis=2)
    difference = means[0] - means[1]
    sums = np.array([(difference[fold::5] - difference.mean()).sum() for fold in range(5)])
    clustered_error = np.sqrt(5 / 4 * (sums**2).sum()) / 12
    assert result.pair("a", "b").p == approx(2 * scipy.t.sf(abs(difference.mean()) / clustered_error, 4))
    assert result.groups["a"].mean == approx(means[0].mean())
    assert result.groups["a"].n == 12


def test_a_fit_per_subject_changes_nothing():
    frame = table(SCORES, folds=12)
    assert stats.compare(frame, **COLUMNS, fit="fit").pairs[0].p == approx(
        stats.compare(frame, **COLUMNS).pairs[0].p
    )


@pytest.mark.parametrize("method", ["mean", "rank", "normality"])
def test_one_fit_per_model_is_undefined_and_asks_for_repeats(method):
    result = stats.compare(table(SCORES[..., :1]), **COLUMNS, fit="fit", method=method)
    assert "raise repeats" in result.undefined
    assert not any(pair.significant for pair in result.pairs)


def test_crossed_interval_and_p_agree():
    frame = table(SCORES[:2])
    p = stats.compare(frame, **COLUMNS, fit="fit").pairs[0].p
    assert p < 0.05
    assert stats.compare(frame, **COLUMNS, fit="fit", confidence=1 - p).pairs[0].ci[1] == approx(0, abs=1e-6)


@pytest.mark.parametrize(("folds", "repeats"), [(7, 1), (4, 3), (1, 3), (1, 8)])
@pytest.mark.parametrize(("luck", "interaction"), [(3, 0), (0, 3), (1, 2)])
def test_shared_fits_hold_the_level(folds, repeats, luck, interaction):
    rng, effects = np.random.default_rng(0), {"luck": luck, "interaction": interaction, "folds": folds}
    results = [
        stats.compare(
            table(null_scores(rng, (2, 15, repeats), **effects), folds), **COLUMNS, fit="fit"
        ).pairs[0]
        for _ in range(200)
    ]
    most = scipy.binom.ppf(0.995, 200, 0.05)
    assert sum(pair.p < 0.05 for pair in results) <= most
    assert sum(pair.rank_p < 0.05 for pair in results) <= most


def test_ignoring_shared_fits_would_not_hold_the_level():
    rng = np.random.default_rng(0)
    assert share_significant(30, lambda: table(null_scores(rng, (2, 15, 3), luck=3))) > 0.5
