"""The bundled sample, written out as a study that a user can copy. sample/README.md gives its source."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from harlab.atomic import replacing
from harlab.study import store
from harlab.tables import write_csv

_COLUMNS = [
    f"{sensor}_{axis} ({unit})" for sensor, unit in (("acc", "g"), ("gyro", "rad/s")) for axis in "xyz"
]
_COUNTS_PER_UNIT = 1000
_RATE = 50


def write_sample(folder: Path) -> Path:
    """Returns the study file. Files that are there already stay as they are, edits included."""
    sample = files("harlab.study") / "sample"
    with store.writing(folder), (sample / "watch.npz").open("rb") as file, np.load(file) as recordings:
        for name in recordings:
            if not (path := folder / "recordings" / f"{name}.csv").exists():
                values = recordings[name].T.cumsum(axis=0) / _COUNTS_PER_UNIT
                frame = pd.DataFrame(values, columns=_COLUMNS)
                frame.insert(0, "time (s)", np.arange(len(frame)) / _RATE)
                write_csv(frame, path)
        for name, path in (
            ("study.toml", folder),
            ("README.md", folder / "recordings"),
            ("LICENSE", folder / "recordings"),
        ):
            if not (path / name).exists():
                with replacing(path / name) as scratch:
                    scratch.write_bytes((sample / name).read_bytes())
    return folder / "study.toml"
