import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest

from harlab.export.made_up import made_up_windows
from harlab.models.families import initial_layers
from harlab.models.model import Model, Origin
from harlab.models.network import Network, front_for
from harlab.models.recipe import Recipe
from harlab.models.signature import Signature

MOTION = ("acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z")


def _model(family="cnn", *, channels=MOTION, length=20, signature=None, **options):
    rng = np.random.default_rng(0)
    recipe = Recipe(family=family, dense=(16,), **options)
    units = tuple("rad/s" if "gyro" in name else "m/s²" for name in channels)
    given = {"classes": ("sit", "walk", "run"), "rate": 50, "length": length, "step": max(1, length // 2)}
    signature = Signature(channels=channels, units=units, **given | (signature or {}))
    front, ones = front_for(recipe, channels, signature.rate), np.ones(len(channels), np.float32)
    inputs = front(made_up_windows(signature, ones, 2 * ones).transpose(0, 2, 1))
    inputs = inputs.reshape(-1, inputs.shape[-1])
    sizes = {"time": signature.span, "width": inputs.shape[1], "classes": len(signature.classes)}
    layers = initial_layers(recipe, **sizes, rng=rng)
    # Fresh biases are zero and fresh answers nearly even, which would hide a mistake.
    layers = jax.tree.map(lambda a: a * 2 if a.ndim > 1 else a + rng.random(len(a), np.float32) - 0.5, layers)
    origin = Origin(
        harlab="0.1.0",
        date="2027-01-01",
        study="clinic.toml",
        model="steps",
        source="watch",
        subjects=7,
        windows=900,
        seed=0,
        hardware="cpu",
        fingerprints=("5ec2e7d19e57",),
    )
    network = Network(front, inputs.mean(axis=0), inputs.std(axis=0) + 0.1, ())
    return Model(replace(network, layers=layers), signature, recipe, origin)


@pytest.fixture(scope="session")
def make_model():
    """Makes a model with random weights. Options are those of a recipe, and `signature` a dict of fields."""
    return _model


@pytest.fixture(scope="session")
def model():
    return _model()


@pytest.fixture
def windows_for():
    """Makes noise for a model, unlike the windows that an export checks itself on."""

    def windows_for(model, count=40):
        shape = (count, len(model.signature.channels), model.signature.span)
        return np.random.default_rng(1).normal(1, 3, shape).astype(np.float32)

    return windows_for


@pytest.fixture
def old_python():
    if not os.environ.get("HARLAB_OLD_RUNTIME"):
        pytest.skip("HARLAB_OLD_RUNTIME is not set; .ci/old-runtime makes that Python")
    return os.environ["HARLAB_OLD_RUNTIME"]


@pytest.fixture
def old_runtime(old_python, tmp_path):
    """Runs a file on TensorFlow Lite 2.9. Its `answers` are shaped (kernels, passes, windows, labels)."""

    def run(path, windows):
        np.save(saved := tmp_path / "windows.npy", windows)
        command = [old_python, Path(__file__).with_name("on_old_runtime.py"), path, saved]
        found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        assert found["runtime"].startswith("2.9.")
        return found | {"answers": np.array(found["answers"])}

    return run
