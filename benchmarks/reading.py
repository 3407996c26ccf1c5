"""From files to windows and blocks, against `pandas.read_csv` alone. Run: python benchmarks/reading.py

Each job runs in a process of its own and times itself, without its imports. It writes about 600 MB of
scratch files.
"""

import json
import statistics
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from measure import measure, print_table, real_data

EXAMPLE = Path(__file__).parents[1] / "examples/spsw.toml"
CHANNELS = [f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"]


def job(name, path):
    """The function that does a job, with its imports done."""
    if name == "pandas":
        files = [path] if path.is_file() else sorted(path.glob("DATA/*/*.csv"))
        return lambda: [pd.read_csv(file) for file in files]
    from harlab.data import DataPlan, load_cohort, read_blocks

    if name.startswith("blocks"):
        rate = float(name.split()[1])
        return lambda: sum(len(block.signal) for block in read_blocks(path, channels=CHANNELS, rate=rate))
    tables = tomllib.loads(EXAMPLE.read_text(encoding="utf-8"))
    if name == "one source":
        del tables["sources"]
    # The larger cohort is copies of the real one. They are still compared, only not refused.
    return lambda: load_cohort(DataPlan.from_tables(tables, folder=path), allow_copies=True)


def run(name, path, repeats=3):
    timings = [measure(sys.executable, __file__, name, path, repeats=1) for _ in range(repeats)]
    return statistics.median(json.loads(timing.stdout) for timing in timings), timings[-1].peak_mb


def rows(title, path, names):
    peer, peer_mb = run("pandas", path)
    yield [title, "pandas.read_csv", f"{peer:.2f}", "1", f"{peer_mb:.0f}"]
    for name, shown in names.items():
        seconds, peak = run(name, path)
        yield [title, shown, f"{seconds:.2f}", f"{seconds / peer:.1f}", f"{peak:.0f}"]


def copies_of_spsw(folder, times):
    for file in (real_data() / "spsw").glob("DATA/*/*.csv"):
        for copy in range(times):
            link = folder / "DATA" / f"c{copy}{file.parent.name}" / f"c{copy}{file.name}"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
    return folder


def long_recording(path, minutes):
    from harlab.tables import csv_batches

    rng = np.random.default_rng(0)
    with csv_batches(path) as append:
        for minute in range(0, minutes, 12):
            frame = pd.DataFrame(
                rng.normal([0, 0, 9.8, 0, 0, 0], size=(72_000, 6)).round(6), columns=CHANNELS
            )
            frame.insert(0, "time", (minute * 6000 + np.arange(72_000)) / 100)
            append(frame)
    return path


def main():
    table = []
    cohorts = {"one source": "load_cohort, fused only", "three sources": "load_cohort, three sources"}
    blocks = {"blocks 100": "read_blocks at 100 Hz", "blocks 30": "read_blocks at 30 Hz"}
    with tempfile.TemporaryDirectory() as scratch:
        table += rows("spsw", real_data() / "spsw", cohorts)
        table += rows("spsw × 10", copies_of_spsw(Path(scratch), 10), cohorts)
        for hours in (2.4, 24):
            path = long_recording(Path(scratch, "long.csv"), round(hours * 60))
            table += rows(f"{hours:g} h at 100 Hz", path, blocks)
    header = ["data", "job", "seconds", "× pandas", "peak MB"]
    print_table(f"Reading, against pandas {pd.__version__}", header, table)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        work = job(sys.argv[1], Path(sys.argv[2]))
        began = time.perf_counter()
        work()
        print(time.perf_counter() - began)
