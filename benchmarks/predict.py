"""`harlab predict` on a long recording, against `pandas.read_csv` alone. Run: python benchmarks/predict.py

Times are of whole processes, with their imports. The model is the default CNN, trained on the watch of spsw,
and the recordings are that watch's trials played over and over. It writes about 6 GB of scratch files.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import HARLAB, measure, print_table, real_data

from harlab.tables import csv_batches

RATE = 100
STUDY = f"""
[data]
files = "DATA/{{subject}}/{{subject}}_{{recording}}_sw.csv"
rate = {RATE}

[windows]
length = 0.5
overlap = 0.5
"""
READ = "import sys, pandas; pandas.read_csv(sys.argv[1])"
CALL = "import sys, harlab; harlab.load(sys.argv[1]).predict(sys.argv[2]).to_frame()"


def trained(folder):
    (folder / "DATA").symlink_to(real_data() / "spsw/DATA")
    (folder / "study.toml").write_text(STUDY, encoding="utf-8")
    code = "import sys, harlab; harlab.train(sys.argv[1], 'cnn', out=sys.argv[2])"
    measure(sys.executable, "-c", code, folder / "study.toml", folder / "watch.harlab", repeats=1)
    return folder / "watch.harlab"


def trials():
    """The watch's rows, with the milliseconds since the row before in place of their stamps."""
    frames = [pd.read_csv(file) for file in sorted(real_data().glob("spsw/DATA/*/*_sw.csv"))]
    steps = [frame["timestamp"].diff().fillna(1000 / RATE).clip(0, 100).astype(int) for frame in frames]
    return pd.concat(frames).assign(timestamp=pd.concat(steps).to_numpy()).drop(columns="label")


def as_the_watch_writes(rows, first):
    """Floats in full, and uneven stamps in milliseconds."""
    before = first * rows["timestamp"].mean()
    return rows.assign(timestamp=1_657_533_977_810 + round(before) + rows["timestamp"].cumsum())


def short_decimals(rows, first):
    """Four decimals, and an even clock in seconds."""
    return rows.round(4).assign(timestamp=(first + np.arange(len(rows))) / RATE)


def recording(path, layout, hours):
    rows, total = trials(), hours * 3600 * RATE
    with csv_batches(path) as append:
        for first in range(0, total, len(rows)):
            append(layout(rows, first)[: total - first])
    return path


def compare(title, model, path, out):
    title = f"{title} ({path.stat().st_size / 1e9:.2f} GB)"
    jobs = {
        "pandas.read_csv": (sys.executable, "-c", READ, path),
        "harlab predict": (HARLAB, "predict", model, path, "--out", out),
        "harlab.load(model).predict(path)": (sys.executable, "-c", CALL, model, path),
    }
    timings = {name: measure(*command) for name, command in jobs.items()}
    peer = timings["pandas.read_csv"].median
    return [[title, name, timing, f"{timing.median / peer:.2f}"] for name, timing in timings.items()]


def live(model):
    """Microseconds for each window, with samples pushed a step at a time."""
    import harlab

    recogniser = harlab.load(model)
    samples, step = trials().iloc[:100_000, :6].to_numpy(), recogniser.signature.step
    recogniser.stream().push(samples[: recogniser.signature.span])  # compiles
    stream, began = recogniser.stream(), time.perf_counter()
    windows = sum(len(stream.push(samples[at : at + step])) for at in range(0, len(samples), step))
    return (time.perf_counter() - began) / windows * 1e6


def main():
    with tempfile.TemporaryDirectory() as scratch:
        model, path, out = trained(Path(scratch)), Path(scratch, "day.csv"), Path(scratch, "out.csv")
        table = compare("24 h, as the watch writes", model, recording(path, as_the_watch_writes, 24), out)
        table += compare("24 h, four decimals", model, recording(path, short_decimals, 24), out)
        longer = measure(
            HARLAB, "predict", model, recording(path, short_decimals, 240), "--out", out, repeats=1
        )
        table.append(["240 h, four decimals", "harlab predict", longer, ""])
        table.append(["live", "Stream.push", f"{live(model):.0f} µs a window", ""])
    header = ["recording", "job", "time and peak memory", "× pandas"]
    print_table(f"Labelling 6 channels at {RATE} Hz, against pandas {pd.__version__}", header, table)


if __name__ == "__main__":
    main()
