import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from harlab import stats
from harlab.errors import DataError, OptionError

# Mean squares by hand: subjects 45, raters 13, error 2, within subjects 4.75.
RATINGS = np.array([[1, 2, 3], [4, 4, 7], [6, 9, 9], [9, 9, 15]])
WIDE = pd.DataFrame(RATINGS, columns=["ann", "bo", "cy"]).assign(id=[1, 2, 3, 4])
LONG = WIDE.melt("id", var_name="rater")
NAMES = {"subject": "id", "rater": "rater", "value": "value"}
PINGOUIN = {
    "ICC(1,1)": [0.2, 0.98],
    "ICC(A,1)": [0.17, 0.98],
    "ICC(C,1)": [0.45, 0.99],
    "ICC(1,k)": [0.43, 0.99],
    "ICC(A,k)": [0.38, 0.99],
    "ICC(C,k)": [0.71, 1.0],
}


@pytest.mark.parametrize("offset", [0, 1e9])
def test_ten_forms_by_hand(offset):
    result = stats.icc(RATINGS + offset)
    assert len({(form.name, form.model) for form in result.forms}) == 10
    assert {form.name: form.icc for form in result.forms} == approx(
        {
            "ICC(1,1)": 40.25 / 54.5,
            "ICC(1,k)": 40.25 / 45,
            "ICC(A,1)": 43 / 57.25,
            "ICC(A,k)": 43 / 47.75,
            "ICC(C,1)": 43 / 49,
            "ICC(C,k)": 43 / 45,
        }
    )
    assert (result.chosen.f, result.chosen.sem, result.chosen.mdc95) == approx(
        (22.5, 4.75**0.5, 1.96 * 9.5**0.5)
    )


def test_intervals_match_pingouin():
    intervals = {form.name: form.ci for form in stats.icc(RATINGS).forms}
    for name, expected in PINGOUIN.items():
        assert intervals[name] == approx(expected, abs=0.005)


def test_long_and_wide_tables_give_the_same():
    expected = stats.icc(RATINGS).to_frame()
    for result in (
        stats.icc(LONG.sample(frac=1, random_state=0), **NAMES),
        stats.icc(WIDE, subject="id"),
        stats.icc(WIDE, raters=["ann", "bo", "cy"]),
    ):
        pd.testing.assert_frame_equal(result.to_frame(), expected)


def test_a_form_is_chosen_in_plain_words():
    result = stats.icc(RATINGS, model="two-way mixed", definition="consistency", unit="average")
    assert result.summary().startswith("ICC(C,k) (two-way mixed, consistency, average rating) was 0.956")
    with pytest.raises(OptionError, match="no consistency"):
        result.form("one-way", "consistency")


def test_a_raters_bias_lowers_agreement_alone():
    result = stats.icc([[1, 4], [3, 6], [8, 11]])
    assert result.form(definition="consistency").icc == 1
    assert result.form(definition="agreement").icc == approx(26 / 35)


def test_duplicates_are_averaged_only_when_asked():
    frame = pd.concat([LONG, LONG.iloc[[5]]])
    with pytest.raises(DataError, match="Subject '2' has more than one value from rater 'bo'"):
        stats.icc(frame, **NAMES)
    result = stats.icc(frame, **NAMES, average_repeats=True)
    assert result.chosen.icc == approx(43 / 57.25)
    assert "averaged" in result.notes[0]


def test_incomplete_subjects_are_counted_and_named():
    result = stats.icc(LONG.assign(value=LONG.value.mask(LONG.index == 2)), **NAMES)
    assert (result.n, result.missing, result.incomplete) == (3, 1, 1)
    assert result.notes == ("Left out for lacking a rater: 3.",)


def test_a_column_of_ids_is_never_taken_for_a_rater():
    with pytest.raises(OptionError, match="rater columns"):
        stats.icc(WIDE)
    assert stats.icc(WIDE, subject="id").notes == ("Every other column was taken for a rater: ann, bo, cy.",)


@pytest.mark.parametrize("ratings", [[[0.1, 0.1]] * 3, [[1, 2]], [[1, 2], [1, 2]], [[1, None], [None, 2]]])
def test_constant_or_scarce_ratings_are_undefined(ratings):
    result = stats.icc(ratings)
    assert result.undefined
    assert {(form["icc"], form["rating"]) for form in result.to_dict()["forms"]} == {(None, "undefined")}


def test_koo_and_li_ratings():
    words = [stats.rating(value) for value in (-0.2, 0.49, 0.5, 0.74, 0.75, 0.9, 0.91)]
    assert words == ["poor", "poor", "moderate", "moderate", "good", "good", "excellent"]


def test_the_published_timed_up_and_go_iccs(real_data):
    frame = pd.read_csv(real_data / "stats/tug_measures.csv")
    published = json.loads((real_data / "stats/tug_published.json").read_bytes())["icc"]
    assert len(published) == 14
    for row in published:
        rows = stats.select(frame, {"measure": row["measure"], f"{row['system']}_status": "success"})
        form = stats.icc(
            rows, subject="subject", raters=[row["system"], "manual"], average_repeats=True
        ).chosen
        assert (form.icc, form.f, form.p) == approx((row["icc"], row["F"], row["p"]), abs=0.0005)
        assert form.ci == approx(row["ci"], abs=0.005)
