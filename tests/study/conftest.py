import pytest

OWN_MODELS = '''
import os
import time
from pathlib import Path

from sklearn.tree import DecisionTreeClassifier


class Slow(DecisionTreeClassifier):
    """A tree that takes its time, and logs each fit."""

    def fit(self, X, y):
        time.sleep(float(os.environ.get("FIT_SECONDS", 0)))
        if log := os.environ.get("FIT_LOG"):
            with Path(log).open("a") as file:
                file.write("fit\\n")
        return super().fit(X, y)


class Broken(DecisionTreeClassifier):
    def fit(self, X, y):
        if not os.environ.get("MENDED"):
            raise RuntimeError("out of luck")
        return super().fit(X, y)


def network(input_shape, classes, width=8):
    import keras

    layers = keras.layers
    body = [layers.Permute((2, 1)), layers.Conv1D(width, 5, activation="relu"), layers.GlobalAvgPool1D()]
    model = keras.Sequential([keras.Input(input_shape), *body, layers.Dense(classes, activation="softmax")])
    model.compile(keras.optimizers.Adam(0.03), "sparse_categorical_crossentropy")
    return model
'''


@pytest.fixture
def study(made_up, tmp_path):
    """Writes a made-up study, with own.py beside it."""
    (tmp_path / "own.py").write_text(OWN_MODELS)
    return lambda tables, **options: made_up.study(tmp_path, tables, **options)


@pytest.fixture
def fits_made(tmp_path, monkeypatch):
    """Counts the fits of own:Slow since the last count."""
    log = tmp_path / "fits.log"
    log.touch()
    monkeypatch.setenv("FIT_LOG", str(log))

    def count():
        lines = len(log.read_text().splitlines())
        log.write_text("")
        return lines

    return count
