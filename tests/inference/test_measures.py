import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harlab.inference.bouts import Decisions, Stretches, find_bouts
from harlab.inference.measures import measure


def stretches(*rows):
    recording, start_s, end_s, label = np.array(rows, float).reshape(-1, 4).T
    return Stretches(recording.astype(int), start_s, end_s, label.astype(int))


def test_a_change_lies_where_the_probabilities_cross_and_gaps_stay_gaps():
    first = np.float32([0.9, 0.8, 0.4, 0.1, 0.1, 0.9])
    decisions = Decisions.of(np.stack([first, 1 - first], axis=1))
    segments = stretches((0, 0, 5.5, 0), (0, 20, 23, 0))
    bouts = find_bouts(decisions, np.array([0, 0, 0, 0, 1, 1]), segments, length_s=2, step_s=1)
    assert bouts.label.tolist() == [0, 1, 1, 0]
    np.testing.assert_allclose(bouts.start_s, [0, 2.75, 20, 21.5], atol=1e-3)
    np.testing.assert_allclose(bouts.end_s, [2.75, 5.5, 21.5, 23], atol=1e-3)


@given(*[st.lists(st.integers(-1, 2), min_size=24, max_size=24)] * 2)
def test_restriction_equals_that_second_by_second(mine, theirs):
    def of(labels):
        return stretches(
            *((at // 12, at % 12, at % 12 + 1, one) for at, one in enumerate(labels) if one >= 0)
        )

    kept, found = of(mine).within(of(theirs)), np.full(24, -1)
    for recording, start_s, end_s, label in zip(*vars(kept).values(), strict=True):
        found[12 * recording + int(start_s) : 12 * recording + int(end_s)] = label
    expected = np.where(np.array(theirs) >= 0, mine, -1)
    np.testing.assert_array_equal(found, expected)
    changes = np.diff(expected.reshape(2, 12), prepend=-1) != 0
    assert len(kept.label) == (changes.ravel() & (expected >= 0)).sum()


def test_measures_count_failures_and_flag_cut_spans():
    bouts = stretches(
        *[(0, 0, 2, 0), (0, 2, 3, 1), (0, 3, 7, 2), (0, 7, 10, 0)],
        *[(1, 0, 2, 0), (1, 2, 3, 1), (1, 3, 5, 2)],
        *[(2, 0, 1, 2), (2, 1, 4, 1)],
    )
    frame = measure(bouts, recordings=4, classes=("sit", "rise", "walk"), spans={"trip": ("rise", "walk")})
    table = frame.set_index(["measure", "recording"]).sort_index()
    assert table.loc["span_s:trip", "status"].tolist() == ["success", "cut", "failure", "failure"]
    assert table.loc["span_s:trip", "value"].tolist() == pytest.approx([5, 3, np.nan, np.nan], nan_ok=True)
    assert table.loc["time_s:sit", "value"].tolist() == [5, 2, 0, 0]
    assert table.loc["bouts:sit", "value"].tolist() == [2, 1, 0, 0]
    assert table.loc["mean_bout_s:sit", "value"].tolist() == pytest.approx(
        [2.5, 2, np.nan, np.nan], nan_ok=True
    )
