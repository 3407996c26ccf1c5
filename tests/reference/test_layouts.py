"""Public data sets, from the example study files."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harlab.data import DataPlan, load_cohort
from harlab.errors import DataError

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def load(real_data):
    def cohort(name, **data):
        tables = tomllib.loads((EXAMPLES / f"{name}.toml").read_text(encoding="utf-8"))
        tables["data"] |= data
        folder = real_data / name if (real_data / name).exists() else real_data / "layouts" / name
        return load_cohort(DataPlan.from_tables(tables, folder=folder))

    return cohort


@pytest.mark.parametrize(
    ("name", "subjects", "classes", "channels"),
    [
        ("motionsense", 24, 6, 9),
        ("hapt", 3, 12, 6),
        ("dsads", 3, 3, 45),
        ("wisdm2019", 3, 3, 6),
        ("chest", 3, 7, 3),
        ("barbell", 4, 6, 6),
    ],
)
def test_a_layout_loads_from_its_example(load, name, subjects, classes, channels):
    cohort = load(name)
    windows = cohort.windows()
    assert (len(cohort.subjects), len(cohort.classes), len(windows.channels)) == (subjects, classes, channels)
    assert np.isfinite(windows.signal).all()


def test_barbell_is_refused_for_subject_e(load):
    with pytest.raises(DataError, match=r'(?s)A and E share.*D and E share.*exclude = \["E"\]'):
        load("barbell", exclude=[])


def test_spsw_loses_no_row_to_its_timestamps(load):
    cohort = load("spsw")
    phone = [stream for stream in cohort.audit.streams if stream.file.endswith("sp.csv")]
    assert sum(stream.samples for stream in phone) == 259_213
    assert np.median([stream.rate_hz for stream in phone]) == pytest.approx(102.4, abs=0.3)
    for source in cohort.sources:
        assert len(cohort.windows(source).segments.first) == 223


def test_hapt_labels_cover_the_listed_samples(load, real_data):
    listed = pd.read_csv(real_data / "layouts/hapt/RawData/labels.txt", sep=" ", header=None)
    listed = listed[listed[0] == 1]
    reference = load("hapt").windows().recordings[0].reference
    np.testing.assert_allclose(reference.start_s * 50, listed[3] - 1, atol=1e-6)
    np.testing.assert_allclose(reference.end_s * 50, listed[4], atol=1e-6)
