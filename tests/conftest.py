import os
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from typer.testing import CliRunner

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets and device exports."""
    if not os.environ.get("HARLAB_DATA"):
        pytest.skip("HARLAB_DATA is not set")
    return Path(os.environ["HARLAB_DATA"])


CHANNELS = [f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"]
# Each made-up activity has its own frequency in Hz and size; the script gives seconds of each.
MOVES = {"sit": (0.3, 0.1), "rise": (1.0, 3.0), "walk": (2.5, 2.0)}
SCRIPT = (("sit", 6), ("rise", 3), ("walk", 8), ("sit", 5))


def made_up_recording(seed, rate=25, script=SCRIPT, noise=0.1):
    rng = np.random.default_rng(seed)
    label = np.concatenate([[name] * round((seconds + rng.random()) * rate) for name, seconds in script])
    time = np.arange(len(label)) / rate
    hertz, size = np.array([MOVES[name] for name in label]).T
    waves = size[:, None] * np.sin(2 * np.pi * (hertz * time)[:, None] + np.arange(6))
    values = (waves + rng.normal(0, noise, waves.shape)) * [1, 1, 1, 0.3, 0.3, 0.3] + [0, 0, 9.81, 0, 0, 0]
    return pd.DataFrame(values.round(5), columns=CHANNELS).assign(time=time, label=label)


def write_made_up_study(folder, tables="", subjects=4, recordings=2, seed=0, **recording):
    for subject in range(1, subjects + 1):
        (folder / "data" / f"p{subject}").mkdir(parents=True, exist_ok=True)
        for take in range(1, recordings + 1):
            frame = made_up_recording([seed, subject, take], **recording)
            frame.to_csv(folder / "data" / f"p{subject}" / f"{take}.csv", index=False)
    head = '[data]\nfiles = "data/{subject}/{recording}.csv"\n[windows]\nlength = 1.2\n'
    (folder / "study.toml").write_text(head + textwrap.dedent(tables), encoding="utf-8")
    return folder / "study.toml"


@pytest.fixture(scope="session")
def made_up():
    """Makers of small recordings and studies that any model can learn."""
    return SimpleNamespace(recording=made_up_recording, study=write_made_up_study, channels=CHANNELS)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A study's folder with plain.harlab, and wide.harlab, which has context and smoothing."""
    import harlab

    tables = """
        [measures.spans]
        trip = ["rise", "walk"]
        [models.plain]
        family = "cnn"
        [models.wide]
        family = "cnn"
        context = 2.8
        smooth = true
    """
    study = write_made_up_study(tmp_path_factory.mktemp("trained"), tables)
    for name in ("plain", "wide"):
        harlab.train(study, name, out=study.with_name(f"{name}.harlab"))
    return study.parent


@pytest.fixture(scope="session")
def harlab_command():
    return [sys.executable, "-m", "harlab"]


@pytest.fixture
def cli():
    from harlab.cli import app

    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
