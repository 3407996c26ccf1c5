from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from harlab.data import DataPlan, ReadOptions, load_cohort, read_blocks

CHANNELS = ["acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z"]


def motion(time, seed=0):
    """Six smooth channels in SI units, known at any time, and different for each seed."""
    rng = np.random.default_rng(seed)
    hertz, phase = rng.uniform(1, 3, 6), rng.uniform(0, 6, 6)
    values = 2 * np.sin(2 * np.pi * hertz * np.asarray(time)[:, None] + phase)
    return values + np.array([0, 0, 9.8, 0, 0, 0])


def recording(seconds=10, rate=50, seed=0, start=0.0, **columns):
    time = np.arange(round(seconds * rate)) / rate
    frame = pd.DataFrame(motion(time, seed), columns=CHANNELS)
    frame.insert(0, "time", start + time)
    return frame.assign(**columns)


def signal(source, rate=50, channels=CHANNELS, **options):
    blocks = read_blocks(source, channels=channels, rate=rate, options=ReadOptions(**options))
    return np.concatenate([block.signal for block in blocks])


@pytest.fixture
def make(tmp_path):
    """Helpers that write look-alike recordings into a scratch folder and read them back."""

    def write(name, content, **keys):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_bytes(content.encode())
        else:
            content.to_csv(path, index=False, **keys)
        return path

    def cohort(files="{subject}.csv", labels=None, windows=None, sources=None, **data):
        tables = {
            "data": {"files": files, **data},
            "labels": labels or {},
            "windows": windows or {"length": 1},
        }
        return load_cohort(DataPlan.from_tables(tables | {"sources": sources or {}}, folder=tmp_path))

    return SimpleNamespace(
        channels=CHANNELS, motion=motion, recording=recording, signal=signal, write=write, cohort=cohort
    )
