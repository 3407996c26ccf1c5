import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from harlab.study import metrics


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=60))
def test_metrics_equal_scikit_learns(pairs):
    label, predicted = np.array(pairs).T
    matrix, performed = metrics.confusion(label, predicted, 5), np.unique(label)
    np.testing.assert_array_equal(matrix, reference.confusion_matrix(label, predicted, labels=range(5)))
    assert metrics.accuracy(matrix) == pytest.approx(reference.accuracy_score(label, predicted))
    expected = reference.precision_recall_fscore_support(
        label, predicted, labels=performed, zero_division=np.nan
    )
    np.testing.assert_allclose(np.array(metrics.per_class(matrix))[:, performed], expected[:3])
    assert metrics.macro_f1(matrix) == pytest.approx(expected[2].mean())


def test_a_class_that_was_never_performed_is_not_an_f1_of_zero():
    assert metrics.macro_f1(
        metrics.confusion(np.array([0, 0, 1, 1]), np.array([0, 0, 1, 2]), 4)
    ) == pytest.approx(5 / 6)


def test_calibration_error_is_the_weighted_gap_between_confidence_and_accuracy():
    confidence, right = np.float32([1, 0.9, 0.55, 0.55]), np.array([True, False, True, False])
    assert metrics.calibration_error(confidence, right) == pytest.approx((0.9 + 0.1) / 4, abs=1e-6)
