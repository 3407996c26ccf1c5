"""Keras, on a back end that is installed."""

import json
import os
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from harlab.errors import needs_extra


def import_keras() -> ModuleType:
    """The `keras` module, on the user's back end if that is installed, and on JAX if not."""
    if not find_spec(_chosen_backend()):
        os.environ["KERAS_BACKEND"] = "jax"
    with needs_extra("keras", "A Keras model"):
        import keras
    module: ModuleType = keras
    return module


def _chosen_backend() -> str:
    """Keras cannot be asked: importing it is what fails."""
    settings = Path(os.environ.get("KERAS_HOME", "~/.keras"), "keras.json").expanduser()
    try:
        saved = json.loads(settings.read_bytes())["backend"]
    except (OSError, ValueError, KeyError):
        saved = "tensorflow"
    return os.environ.get("KERAS_BACKEND") or str(saved)
