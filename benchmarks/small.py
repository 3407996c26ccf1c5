"""Features against TSFEL, start-up against a bare Typer script, and compilation in a second demo."""

import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from datasets import write_arrays
from measure import HARLAB, PEERS, measure, peers_python, print_table

import harlab

WINDOWS = 3000
BARE_TYPER = "import typer; typer.run(lambda name='': None)"
COUNTED_DEMO = """
import sys, jax.monitoring, harlab
events = []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
harlab.demo(sys.argv[1])
print(events.count("/jax/compilation_cache/cache_misses"))
"""


def features(scratch):
    arrays = write_arrays(scratch / "watch.npz")
    windows, names = (
        np.load(arrays)["windows"][:WINDOWS],
        [f"{s}_{axis}" for s in ("acc", "gyro") for axis in "xyz"],
    )
    theirs = measure(peers_python(), PEERS / "tsfel_features.py", arrays, WINDOWS, repeats=1).reported
    np.testing.assert_allclose(
        harlab.features(windows, channels=names, rate=100)[-1, :42:6], theirs["last"], atol=1e-4
    )
    ours = np.median(
        timeit.repeat(lambda: harlab.features(windows, channels=names, rate=100), number=1, repeat=9)
    )
    return [
        f"features of {WINDOWS:,} windows",
        f"{ours:.3g} s",
        f"TSFEL: {theirs['seconds']:.3g} s",
        f"{theirs['seconds'] / ours:.0f}x faster",
    ]


def start_up():
    ours, bare = (
        measure(HARLAB, "--help", repeats=15),
        measure(sys.executable, "-c", BARE_TYPER, "--help", repeats=15),
    )
    return [
        "`harlab --help`",
        ours,
        f"a bare Typer script: {bare}",
        f"{ours.median / bare.median:.2f} of its time",
    ]


def demos(scratch):
    for name in ("first", "second"):
        command = sys.executable, "-c", COUNTED_DEMO, scratch / name
        timing = measure(*command, repeats=1, env={"XDG_CACHE_HOME": str(scratch / "cache")})
        yield [f"the {name} demo", timing, "", f"{timing.reported} programs compiled"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rows = [features(Path(folder)), start_up(), *demos(Path(folder))]
    print_table("Features and start-up", ["job", "harlab", "peer", "result"], rows)
