"""Equal networks, steps, batch size and precision: fits per second, against Keras and PyTorch."""

import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from datasets import write_arrays
from measure import PEERS, cores, measure, on_each_core, peers_python, print_table

ROUNDS, FITS, WINDOWS = 2, 3, 9600  # the programs take turns, so that a slow minute does not fall on one
# The estimator, its options, and the epochs of one fit.
EQUAL = {
    "mlp": ("MLPClassifier", {"dense": [256, 512]}, 20),
    "cnn": ("CNNClassifier", {"conv": 32, "kernels": 5, "strides": 1, "dense": 128}, 10),
    "lstm": ("LSTMClassifier", {"lstm": 128, "frame": 1, "dense": 512}, 1),
    "cnn-lstm": (
        "CNNLSTMClassifier",
        {"conv": [64, 64], "kernels": [7, 5], "strides": 2, "lstm": 128, "dense": 128},
        2,
    ),
}
RIVALS = {
    "Keras on JAX": (
        "keras_fit.py",
        {"KERAS_BACKEND": "jax", "XLA_FLAGS": "--xla_cpu_prefer_vector_width=512"},
    ),
    "PyTorch": ("torch_fit.py", {}),
}


def operations(layers, shape):
    """Floating-point operations in the matrix products of one window's training step."""
    import jax

    x, total = jax.ShapeDtypeStruct((1, *shape), np.float32), 0
    for layer in layers:
        before, x = x, jax.eval_shape(layer, x)
        if hasattr(layer, "weight"):
            steps = before.shape[1] if hasattr(layer, "sequences") else x.size // x.shape[-1]
            # Forward, the weights' gradient and the input's; a first layer needs only that of its state.
            passed_back = (
                layer.weight.size if total else (layer.bias.size**2 // 4) * hasattr(layer, "sequences")
            )
            total += 2 * steps * (2 * layer.weight.size + passed_back)
    return total


def harlab_fits(path, family):
    import harlab

    data, (estimator, options, epochs) = dict(np.load(path)), EQUAL[family]
    x, y = data["standard_features"] if family == "mlp" else data["windows"], data["label"]
    plain = {"batch_size": 64, "learning_rate": 0.001, "weight_decay": 0, "label_smoothing": 0, **options}

    def fit(count):
        began = time.perf_counter()
        model = getattr(harlab, estimator)(epochs=count, **plain).fit(x[data["equal"]], y[data["equal"]])
        return time.perf_counter() - began, model

    fit(1)
    with ThreadPoolExecutor(len(cores())) as pool:
        seconds, models = zip(*pool.map(fit, [epochs] * FITS * len(cores())), strict=True)
    flop = operations(models[0].network_.layers, x.shape[:0:-1]) * WINDOWS * epochs
    return {"seconds": seconds, "accuracy": models[0].score(x[data["test"]], y[data["test"]]), "flop": flop}


def peak():
    """GFLOP/s of one core on a lone product of 512 × 512 matrices."""
    import jax

    a = np.eye(512, dtype=np.float32)
    chain, times = jax.jit(lambda a: jax.lax.fori_loop(0, 200, lambda _, x: x @ a, a)), []
    for _ in range(6):
        began = time.perf_counter()
        chain(a).block_until_ready()
        times.append(time.perf_counter() - began)
    return 200 * 2 * 512**3 / min(times) / 1e9


def summary(rounds):
    """`rounds` holds, for each round, the processes that ran side by side."""
    timings = rounds[-1]
    seconds = [one for own in rounds for timing in own for one in timing.reported["seconds"]]
    rate, low, high = (
        len(cores()) / value for value in (statistics.median(seconds), max(seconds), min(seconds))
    )
    whole = f"{max(t.median for t in timings):.1f} s, {sum(t.peak_mb for t in timings):.0f} MB"
    return rate, [f"{rate:.2f} ({low:.2f} to {high:.2f})", whole, f"{timings[0].reported['accuracy']:.3f}"]


def main(arrays):
    best = statistics.mean(one.reported for one in on_each_core(sys.executable, __file__, "peak"))
    rows, efficiency = [], []
    for family, (_, _, epochs) in EQUAL.items():
        rounds = {name: [] for name in ("harlab", *RIVALS)}
        for _ in range(ROUNDS):
            rounds["harlab"].append([ours := measure(sys.executable, __file__, arrays, family, repeats=1)])
            for name, (script, env) in RIVALS.items():
                command = peers_python(), PEERS / script, arrays, "equal", family, epochs, FITS
                rounds[name].append(on_each_core(*command, env=env))
        found = {name: summary(own) for name, own in rounds.items()}
        rival = max(found[name][0] for name in RIVALS)
        rows += [
            [family, epochs, name, *cells, f"{rate / rival:.2f}x"] for name, (rate, cells) in found.items()
        ]
        gflops = ours.reported["flop"] * found["harlab"][0] / len(cores()) / 1e9
        efficiency.append([family, f"{gflops:.0f}", f"{gflops / best:.0%}"])
    header = [
        "network",
        "epochs",
        "by",
        "fits per second",
        "whole processes",
        "accuracy",
        "against the best peer",
    ]
    print_table(f"Equal networks on {len(cores())} cores", header, rows)
    print_table(
        f"Against a peak of {best:.0f} GFLOP/s a core",
        ["network", "GFLOP/s a core", "of the peak"],
        efficiency,
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(peak() if sys.argv[1] == "peak" else harlab_fits(*sys.argv[1:])))
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(write_arrays(Path(folder, "watch.npz")))
