"""Real exports of apps and devices, against the facts in their manifest."""

import json
import math

import pytest

from harlab.data import LabelsTable, ReadOptions, inspect_recording
from harlab.data.labelling.tracks import read_track
from harlab.errors import DataError

G = 9.80665
FACTORS = {"g": G, "mg": G / 1000, "1/64 g": G / 64, "m/s^2": 1, "rad/s": 1, "deg/s": math.pi / 180}
TEXT = [
    *(
        "sensor_logger",
        "apple_watch_coremotion",
        "phyphox",
        "physics_toolbox",
        "androsensor",
        "sensorlog_ios",
    ),
    *("metawear", "shimmer", "xsens", "x_imu", "polar_sensor_logger", "arduino_serial", "actigraph_csv"),
    *("geneactiv_csv", "axivity_csv", "empatica_e4"),
]
IOS = ("sensor_logger/a_", "apple_watch", "sensorlog_ios")
NO_TIME = {
    "x_imu/b_CalInertialAndMag.csv": 256,
    "arduino_serial/a_flex.csv": 119,
    "arduino_serial/b_flex.csv": 119,
}


@pytest.fixture(scope="module")
def exports(real_data):
    def of_kind(kind):
        entries = json.loads((real_data / "exports/manifest.json").read_text(encoding="utf-8"))["files"]
        found = [(real_data / "exports" / entry["file"], entry) for entry in entries if entry["kind"] == kind]
        assert found
        return found

    return of_kind


@pytest.mark.parametrize("kind", TEXT)
def test_text_exports_match_the_manifest(exports, kind):
    for path, entry in exports(kind):
        if not entry.get("sensors"):
            with pytest.raises(DataError):
                inspect_recording(path)
            continue
        (stream,) = inspect_recording(path, ReadOptions(rate=NO_TIME.get(entry["file"]))).streams
        assert stream.samples == entry["data_rows"]
        if "duration_s" in entry:
            assert stream.duration_s == pytest.approx(entry["duration_s"], abs=1e-4)
        first = {channel.name: channel.first for channel in stream.channels}
        for sensor in entry["sensors"]:
            if sensor["sensor"] == "acc_wide_range":
                continue
            name = "linacc" if sensor.get("includes_gravity") is False else sensor["sensor"]
            factor = FACTORS[sensor["unit"]] * (-1 if name != "gyro" and entry["file"].startswith(IOS) else 1)
            expected = [factor * value for value in sensor["first_values"]]
            assert [first[f"{name}_{axis}"] for axis in "xyz"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("kind", "factor"), [("edge_impulse", 1), ("axivity_cwa", G), ("gt3x", G)])
def test_json_and_binary_exports_match_the_manifest(exports, kind, factor):
    for path, entry in exports(kind):
        (stream,) = inspect_recording(path).streams
        assert stream.samples == entry["data_rows"]
        # For .cwa the manifest's duration is nominal, and the devices' clocks are 1% from it.
        assert stream.duration_s == pytest.approx(entry["duration_s"], rel=0.012 if "cwa" in kind else 1e-5)
        expected = [factor * value for value in entry["first_row"][:3]]
        assert [channel.first for channel in stream.channels[:3]] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("kind", ["activpal", "decimal_comma_custom", "movesense", "witmotion"])
def test_other_kinds_are_refused_with_a_remedy(exports, kind):
    for path, _ in exports(kind):
        with pytest.raises(DataError, match=r"columns|units|Export it as CSV"):
            inspect_recording(path)


@pytest.mark.parametrize(
    ("name", "tier", "count", "first"),
    [
        ("labels_audacity/a_labels.txt", None, 61, (0, 0.7698181682, "SIL")),
        ("labels_audacity/b_spectral.txt", None, 18, (0.101385, 0.36752, "SP")),
        ("labels_boris/a_tabular.csv", "subject1", 3, (3.3, 7.75, "s")),
        ("labels_boris/b_aggregated.tsv", "No focal subject", 6, (1.8, 8.125, "s")),
        ("labels_elan/a_export.tsv", "Person1 (Utterance)", 8, (1.04, 2.33, "How do you read this?")),
        ("labels_handmade/a_labels.csv", None, 7, (1, 145, "On Table")),
        ("sensor_logger/c_Annotation.csv", None, 2, (1686205259.369, 1686205691.135, "standing")),
    ],
)
def test_label_tracks(real_data, name, tier, count, first):
    rows = read_track(real_data / "exports" / name, name, LabelsTable(tier=tier)).rows
    assert len(rows) == count
    assert tuple(rows.iloc[0][["start", "end"]]) == pytest.approx(first[:2], rel=1e-12)
    assert rows["label"].iloc[0] == first[2]
