"""Models as training leaves them, on channels whose features are mostly rounding."""

from dataclasses import replace

import numpy as np
import pytest

from harlab.export import export_model
from harlab.models.examples import Examples
from harlab.models.training import Fit, Trainer


def gravity(rng):
    """Its length is constant but for the last digits, as phones record it."""
    down = rng.normal(size=(300, 3, 1)) + rng.normal(0, 0.1, (300, 3, 50))
    length = 9.80665 + rng.normal(0, 2e-4, (300, 1, 1))
    return ("gravity_x", "gravity_y", "gravity_z"), down / np.linalg.norm(
        down, axis=1, keepdims=True
    ) * length


def pressure(rng):
    """In pascals: the weather moves it by hundreds, and a window by a few."""
    return ("pressure",), 101_325 + rng.normal(0, 300, (300, 1, 1)) + rng.normal(0, 2, (300, 1, 50))


@pytest.mark.parametrize("family", ["mlp", "cnn"])
@pytest.mark.parametrize("recorded", [gravity, pressure])
def test_a_value_that_barely_varies_does_not_stop_the_export(make_model, tmp_path, family, recorded):
    channels, windows = recorded(np.random.default_rng(0))
    label = np.digitize(windows[:, 0, 0], np.quantile(windows[:, 0, 0], [1 / 3, 2 / 3])).astype(np.int32)
    model = make_model(family, channels=channels, length=50, epochs=30)
    examples = Examples.from_array(windows.astype(np.float32), label, np.zeros_like(label), channels, 50)
    (fitted,) = Trainer(examples, model.recipe).fit([Fit((0,), seed=0)])
    for check in (None, windows):
        assert (
            export_model(replace(model, network=fitted.network), tmp_path, check=check).largest_difference
            < 1e-4
        )
