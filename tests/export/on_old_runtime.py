"""Run by Python 3.9: `on_old_runtime.py MODEL WINDOWS.npy` prints what an ML Kit app would find, as JSON."""

import json
import sys

import numpy as np
from tflite_runtime import __version__
from tflite_runtime.interpreter import Interpreter, OpResolverType
from tflite_support import metadata


def answers(path, windows, kernels):
    """Two passes over the windows through one interpreter."""
    interpreter = Interpreter(model_path=path, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    (given,), (scores,) = interpreter.get_input_details(), interpreter.get_output_details()

    def run(window):
        interpreter.set_tensor(given["index"], window[None])
        interpreter.invoke()
        return interpreter.get_tensor(scores["index"])[0].tolist()

    return [[run(window) for window in windows] for _ in range(2)]


if __name__ == "__main__":
    path, windows = sys.argv[1], np.load(sys.argv[2])
    displayer = metadata.MetadataDisplayer.with_model_file(path)
    kinds = OpResolverType.BUILTIN, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    found = {
        "runtime": __version__,
        "answers": [answers(path, windows, kernels) for kernels in kinds],
        "metadata": json.loads(displayer.get_metadata_json()),
        "labels": displayer.get_associated_file_buffer("labels.txt").decode(),
    }
    json.dump(found, sys.stdout)
