"""Size, load time and time per window of each family's export, trained on the phone of `spsw`.

Loading is all that ML Kit repeats for each prediction: a new interpreter and its first answer. The peer is
the same network in Keras, also given one window a call. Times are medians on this computer, not on a phone.
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from measure import print_table, real_data

import harlab
from harlab.export import LiteModel, export_model, import_keras
from harlab.models.recipe import FAMILIES


def seconds(call, repeats):
    call()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def first_answer(path, window):
    interpreter = Interpreter(model_path=str(path), num_threads=1)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], window)
    interpreter.invoke()


def keras_window(model, windows, folder):
    peer = import_keras().models.load_model(export_model(model, folder, format="keras").path)
    return seconds(lambda: peer.predict_on_batch(windows[:1]), 200)


def row(model, windows, folder, *, int8, peer):
    exported = export_model(model, folder, int8=int8, check=windows)
    lite = LiteModel.read(exported.path)
    each = seconds(lambda: lite(windows), 15) / len(windows)
    return [
        model.recipe.family,
        "int8" if int8 else "float32",
        f"{exported.size / 1000:.0f}",
        f"{seconds(lambda: first_answer(exported.path, windows[:1]), 100) * 1e3:.2f}",
        f"{each * 1e6:.1f}",
        f"{peer / each:.0f}×",
        f"{exported.largest_difference:.1g}",
        f"{exported.equal_labels:.1%}",
    ]


def main():
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(real_data() / "spsw", Path(scratch, "spsw"))
        study = harlab.Study.read(shutil.copy(Path(__file__).parents[1] / "examples/spsw.toml", folder))
        every = harlab.load_cohort(study).windows("phone").to_array()
        windows = np.random.default_rng(0).permutation(every)[:1000]
        for family in FAMILIES:
            model = harlab.train(study, family, source="phone")
            peer = keras_window(model, windows, folder)
            rows += [row(model, windows, folder, int8=int8, peer=peer) for int8 in (False, True)]
    header = ["family", "weights", "size (KB)", "load (ms)", "per window (µs)", "faster than Keras"]
    print_table("TensorFlow Lite exports", [*header, "largest difference", "same labels"], rows)


if __name__ == "__main__":
    main()
