import json
import os
import subprocess
import sys

import numpy as np
import pytest

from harlab.export import export_model, import_keras

WITHOUT_HARLAB = """
import sys
sys.modules["harlab"] = None
import keras, numpy
model = keras.models.load_model(sys.argv[1], safe_mode=True)
print(model.predict_on_batch(numpy.load(sys.argv[2])).tolist())
"""


def python(code, *arguments, **variables):
    env = {key: value for key, value in os.environ.items() if key != "KERAS_BACKEND"} | variables
    return subprocess.check_output([sys.executable, "-c", code, *arguments], env=env, text=True).strip()


@pytest.mark.parametrize("family", ["mlp", "cnn-lstm"])
def test_the_file_loads_without_harlab_on_another_back_end(make_model, windows_for, tmp_path, family):
    model = make_model(family)
    np.save(saved := tmp_path / "windows.npy", windows := windows_for(model))
    path = export_model(model, tmp_path, format="keras", check=windows).path
    answers = json.loads(python(WITHOUT_HARLAB, path, saved, KERAS_BACKEND="numpy"))
    np.testing.assert_allclose(answers, model.network(windows), atol=2e-5)


def test_the_users_global_settings_do_not_change_the_export(model, tmp_path):
    config = import_keras().config
    config.set_dtype_policy("mixed_bfloat16")
    config.set_image_data_format("channels_first")
    try:
        assert export_model(model, tmp_path, format="keras").largest_difference < 2e-5
    finally:
        config.set_dtype_policy("float32")
        config.set_image_data_format("channels_last")


@pytest.mark.parametrize(
    ("saved", "variables", "expected"),
    [(None, {}, "jax"), ("numpy", {}, "numpy"), ("tensorflow", {"KERAS_BACKEND": "numpy"}, "numpy")],
)
def test_jax_stands_in_only_for_a_back_end_that_is_missing(tmp_path, saved, variables, expected):
    if saved:
        (tmp_path / "keras.json").write_text(json.dumps({"backend": saved}))
    code = (
        "import sys; sys.modules['tensorflow'] = None\n"
        "from harlab.export import import_keras; print(import_keras().backend.backend())"
    )
    assert python(code, KERAS_HOME=str(tmp_path), **variables) == expected
