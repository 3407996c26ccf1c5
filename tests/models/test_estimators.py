import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_score

import harlab
from harlab.errors import DataError, OptionError

FAMILIES = [harlab.MLPClassifier, harlab.CNNClassifier, harlab.LSTMClassifier, harlab.CNNLSTMClassifier]


@pytest.fixture(scope="module")
def data(made_up, tmp_path_factory):
    windows = harlab.load_cohort(harlab.Study.read(made_up.study(tmp_path_factory.mktemp("s")))).windows()
    return windows.to_array(), np.array(windows.classes)[windows.label], windows.subject


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_is_a_scikit_learn_classifier(family, data):
    X, y, subjects = data
    model = clone(family(dense=[32], epochs=100))
    assert model.get_params()["dense"] == [32]
    assert cross_val_score(model, X, y, groups=subjects, cv=GroupKFold(2)).min() > 0.8
    copy = pickle.loads(pickle.dumps(model.fit(X, y, groups=subjects)))
    assert list(copy.classes_) == ["rise", "sit", "walk"]
    np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    np.testing.assert_allclose(copy.predict_proba(X[:1]).sum(), 1, atol=1e-6)


def test_an_mlp_takes_features_of_the_users_own(data, made_up):
    X, y, _ = data
    table = harlab.features(X, channels=made_up.channels, rate=25)
    assert harlab.MLPClassifier(epochs=50).fit(table, y).score(table, y) > 0.9


def test_the_seed_decides_the_fit(data):
    X, y, _ = data
    one, same, other = (
        harlab.MLPClassifier(epochs=2, random_state=s).fit(X, y).predict_proba(X) for s in (1, 1, 2)
    )
    assert (one == same).all()
    assert (one != other).any()


def test_bad_input_is_named(data):
    X, y, _ = data
    with pytest.raises(DataError, match="windows, channels, time"):
        harlab.CNNClassifier().fit(X[:, 0], y)
    with pytest.raises(DataError, match="only one class"):
        harlab.CNNClassifier().fit(X, ["sit"] * len(X))
    with pytest.raises(OptionError, match="epochs"):
        harlab.CNNClassifier(epochs=0).fit(X, y)
    with pytest.raises(OptionError, match="kernels"):
        harlab.CNNClassifier(kernels=99).fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        harlab.CNNClassifier().fit(X * np.nan, y)
    with pytest.raises(DataError, match="as in fit"):
        harlab.MLPClassifier(epochs=1).fit(X, y).predict(X[..., :10])


def test_options_may_be_numpys_numbers(data):
    X, y, _ = data
    model = harlab.MLPClassifier(dense=np.int64(8), epochs=np.int64(1), calibrate=np.False_).fit(X, y)
    assert model.network_.layers[0].bias.shape == (8,)
