import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harlab.data import UNLABELLED, Audit, DataPlan, load_cohort
from harlab.data.cohorts import checks
from harlab.data.labelling.labels import window_labels
from harlab.errors import DataError, OptionError

ACC, GYRO = ["acc_x", "acc_y", "acc_z"], ["gyro_x", "gyro_y", "gyro_z"]
HALVES = np.repeat(["sit", "walk"], 250)


@pytest.fixture
def two(make):
    for seed, subject in enumerate(["s10", "s2"]):
        make.write(f"{subject}.csv", make.recording(seed=seed, label=HALVES, battery=np.arange(500)))


def test_windows_are_offsets_into_the_files_own_values(make, two):
    cohort = make.cohort()
    windows = cohort.windows("all")
    assert (windows.rate, windows.length, windows.step) == (50, 50, 25)
    assert (cohort.subjects, cohort.classes, windows.channels) == (
        ("s2", "s10"),
        ("sit", "walk"),
        (*ACC, *GYRO),
    )
    np.testing.assert_allclose(
        windows.to_array()[3], make.motion(np.arange(75, 125) / 50, seed=1).T, atol=1e-5
    )
    assert windows.label.tolist() == ([0] * 9 + [1] * 10) * 2
    reference = windows.recordings[0].reference
    assert (*reference.start_s, *reference.end_s) == pytest.approx((0, 5, 5, 10))
    assert cohort.audit.classes_frame().loc["s2"].tolist() == [9, 10]
    assert any("battery" in note for note in cohort.audit.notes)
    assert Audit.model_validate_json(cohort.audit.model_dump_json()) == cohort.audit


def test_a_models_framing_and_channels_can_be_imposed(make, two, tmp_path):
    plan = DataPlan.from_tables({"data": {"files": "{subject}.csv"}}, folder=tmp_path)
    windows = load_cohort(
        plan, channels=["watch.gyro_z", "watch.acc_x"], rate=25, length=31, step=7
    ).windows()
    assert (windows.channels, windows.rate, windows.length, windows.step) == (
        ("watch.gyro_z", "watch.acc_x"),
        25,
        31,
        7,
    )
    assert windows.signal.shape == (500, 2)


def test_other_columns_are_inputs_only_by_name(make, two):
    windows = make.cohort(channels=["gyro", "Battery"]).windows()
    assert windows.channels == (*GYRO, "battery")
    assert windows.signal[:500, 3].tolist() == list(range(500))


def test_no_window_crosses_a_gap(make):
    frame = make.recording(label="a")
    make.write("s1.csv", frame.drop(index=range(130, 150)))
    windows = make.cohort().windows()
    assert windows.segments.start_s.tolist() == [0, 3]
    assert windows.start_s.tolist() == [0, 0.5, 1, 1.5, *np.arange(3, 9.5, 0.5)]


def test_the_reference_keeps_the_files_resolution(make):
    make.write("s1.csv", make.recording(rate=100, label=np.repeat(["a", "", "b"], [333, 100, 567])))
    cohort = make.cohort(rate=10)
    reference = cohort.windows().recordings[0].reference
    assert (*reference.start_s, *reference.end_s) == pytest.approx((0, 4.33, 3.33, 10))
    assert UNLABELLED in cohort.windows().label
    assert cohort.audit.sources[0].unlabelled_s == pytest.approx(1)


@given(
    st.lists(st.lists(st.integers(-1, 2), min_size=30, max_size=30), min_size=1, max_size=2),
    st.integers(1, 9),
)
def test_a_window_has_the_label_of_most_of_its_samples(samples, length):
    samples, starts = np.array(samples, np.int32), np.arange(0, 31 - length, 2)
    for start, label in zip(starts, window_labels(samples, starts, length), strict=True):
        votes = np.bincount(samples[:, start : start + length].ravel() + 1)
        assert votes[label + 1] == votes.max()


def test_labels_are_tidied_renamed_merged_and_ignored(make):
    labels = np.repeat(["Walking", "walking ", "up", "DOWN", "0.0", ""], 100)
    make.write("s1.csv", make.recording(12, label=labels))
    keys = {"rename": {"up": "stairs", "down": "stairs"}, "ignore": ["0"]}
    assert make.cohort(labels=keys).classes == ("stairs", "Walking")
    windows = make.cohort(
        labels=keys | {"unlabelled": "other"}, windows={"length": 2, "overlap": 0}
    ).windows()
    assert windows.classes == ("other", "stairs", "Walking")
    assert windows.label.tolist() == [2, 2, 1, 1, UNLABELLED, 0]


def test_sources_choose_devices_and_a_missing_device_is_noted(make):
    for seed, name in enumerate(["s1_1_sp", "s1_1_sw", "s1_2_sp", "S1_3_sp", "S1_3_sw"]):
        make.write(f"{name}.CSV", make.recording(seed=seed, label="a"))
    cohort = make.cohort(
        "{subject}_{recording}_{device}.csv", sources={"phone": ["sp"], "both": ["sw", "sp"]}
    )
    assert len(cohort.subjects) == 1
    assert [one.name for one in cohort.windows("phone").recordings] == ["1", "2", "3"]
    assert [one.name for one in cohort.windows("both").recordings] == ["1", "3"]
    assert cohort.windows("both").channels[::6] == ("sw.acc_x", "sp.acc_x")
    assert any("s1_2_sp" in note and "Left out" in note for note in cohort.audit.notes)


@pytest.mark.parametrize(
    "files", ["{subject}-{label}-*_{sensor}_*.txt", "**/{subject}-{label}-{recording}_{sensor}_*.txt"]
)
def test_sensor_files_find_each_other(make, files):
    for take in (1, 2):
        make.write(f"a-run-{take}_x_acc_25Hz.txt", make.recording(rate=25, seed=take)[["time", *ACC]])
        make.write(f"a-run-{take}_x_gyro_50Hz.txt", make.recording(seed=take)[["time", *GYRO]])
    windows = make.cohort(files).windows()
    assert (len(windows.recordings), windows.rate, windows.classes) == (2, 50, ("run",))
    np.testing.assert_allclose(windows.signal[502:-3], make.motion(np.arange(3, 496) / 50, seed=2), atol=0.05)


def test_one_sensors_file_may_hold_the_labels(make):
    make.write("a_acc.csv", make.recording()[["time", *ACC]])
    make.write("a_gyro.csv", make.recording(doing=HALVES)[["time", *GYRO, "doing"]])
    assert make.cohort("{subject}_{sensor}.csv", label="Doing").classes == ("sit", "walk")


def test_one_file_may_hold_every_subject(make):
    frames = [
        make.recording(seed=seed, label=HALVES, user=user) for seed, user in enumerate(["007", "9", "8"])
    ]
    make.write("all.csv", pd.concat(frames))
    cohort = make.cohort("all.csv", exclude=["8"])
    assert cohort.subjects == ("007", "9")
    assert len(cohort.windows()) == 38


def test_columns_name_the_devices_of_one_file(make):
    values = np.hstack([make.motion(np.arange(100) / 25, seed)[:, :3] for seed in (0, 1)])
    make.write("p1.txt", pd.DataFrame(values).assign(label=3), header=False, sep=" ")
    columns = [f"{device}.{name}" for device in ("arm", "leg") for name in ACC]
    windows = make.cohort("{subject}.txt", rate=25, columns=[*columns, "label"]).windows()
    assert (windows.channels, windows.classes) == (tuple(columns), ("3",))
    np.testing.assert_allclose(windows.signal, values, atol=1e-5)
    keys = {"rate": 25, "columns": [*columns, "label"]}
    apart = make.cohort("{subject}.txt", sources={"arm": ["arm"], "leg": ["leg"]}, **keys).windows("leg")
    alone = make.cohort("{subject}.txt", channels=["leg.acc"], **keys).windows()
    assert apart.recordings[0].fingerprints == alone.recordings[0].fingerprints != ()


def test_groups_follow_the_subjects(make, two):
    make.write("info/groups.csv", "Subject ID;group;age\nS10;Control;61,5\ns2;control ;70\ns3;patient;50\n")
    groups = make.cohort(groups="info/groups.csv").groups
    assert groups.to_dict("index") == {
        "s2": {"group": "control", "age": 70},
        "s10": {"group": "control", "age": 61.5},
    }
    make.write("info/groups.csv", "subject,group\ns2,control\n")
    with pytest.raises(DataError, match="0 rows for subject s10"):
        make.cohort(groups="info/groups.csv")


@pytest.mark.parametrize("rows", [slice(None), slice(120, 420)])
def test_subjects_may_not_share_a_recording(make, two, rows):
    make.write(
        "s3.csv", make.recording(seed=1, start=86_400, label="run")[rows], float_format="%.6f", sep=";"
    )
    with pytest.raises(DataError, match=r'(?s)s2.csv and s3.csv.*exclude = \["s3"\]'):
        make.cohort()
    recordings = (
        make.cohort(exclude=["s2"]).windows().recordings + make.cohort(exclude=["s3*"]).windows().recordings
    )
    copy, other, original, _ = (set(one.fingerprints) for one in recordings)
    assert copy & original and not copy & other


@pytest.mark.parametrize(("scale", "decimals"), [(1, 2), (1, 3), (1, 4), (0.1, 6)])
def test_a_rounded_and_shortened_copy_is_found(make, scale, decimals):
    frame = make.recording(20, label="walk")
    frame[ACC] = (frame[ACC] - [0, 0, 9.8]) * scale + [0, 0, 9.8]
    make.write("s1.csv", frame)
    make.write("s2.csv", frame[50:], float_format=f"%.{decimals}f")
    with pytest.raises(DataError, match="share recordings"):
        make.cohort()


def test_devices_at_rest_are_no_copies(make):
    for seed in range(8):
        frame = make.recording(200, label="rest")
        frame[make.channels] = np.random.default_rng(seed).binomial(1, 0.02, (10_000, 6)) * 0.15 + [
            0,
            0,
            9.8,
            0,
            0,
            0,
        ]
        make.write(f"s{seed}.csv", frame[["time", *ACC, "label"]])
    assert len(make.cohort().subjects) == 8


def test_known_units_are_converted_and_doubtful_ones_refused(make, two):
    frame = make.recording(seed=5, label=HALVES)
    make.write("s30.csv", frame.assign(**(frame[ACC] / 9.80665)))
    np.testing.assert_allclose(make.cohort().windows().signal[-500:], frame[make.channels], atol=1e-5)
    make.write("s30.csv", frame.assign(**np.degrees(frame[GYRO])))
    with pytest.raises(DataError, match=r"gyro states no unit. In s30.csv.*units ="):
        make.cohort()
    make.write("s30.csv", frame.assign(acc_z=frame["acc_z"] - 9.8))
    with pytest.raises(DataError, match=r"holds gravity in s2.csv, but not in s30.csv"):
        make.cohort()


def test_faulty_channels_and_odd_rates_are_noted(make, two):
    frame = make.recording(rate=25, seed=7, label="sit", gyro_y=0)
    make.write("s3.csv", frame.assign(acc_x=np.clip(frame["acc_x"] * 12, -19.6, 19.6)))
    notes = "\n".join(make.cohort().audit.notes)
    for finding in (
        "s3.csv: gyro_y never",
        "s3.csv: acc_x is clipped",
        "s3.csv: The rate",
        "'walk' has windows from 2 of 3",
    ):
        assert finding in notes


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"files": "{subject}.tsv"}, r"No file matches data.files.*for example, 's10.csv'"),
        ({"files": "{person}.csv"}, r"unknown placeholder \{person\}"),
        ({"files": "*.csv"}, r"no \{subject\}"),
        ({"label": "lable"}, "s2.csv has no column 'lable'. Did you mean 'label'"),
        ({"time": "when"}, "no column 'when'"),
        ({"channels": ["mag"]}, "s2.csv lacks mag_x"),
        ({"exclude": ["s4"]}, "'s4', which is no subject"),
        ({"windows": {"length": 50}}, "longer than every recording.*10 s"),
        ({"windows": {"length": 0.01}}, "under two samples"),
        ({"sources": {"watch": ["sw"]}}, "sources.watch names the device 'sw'"),
        ({"labels": {"ignore": ["sit", "walk"]}}, "No window has a label"),
    ],
)
def test_bad_studies_get_a_message(make, two, keys, message):
    with pytest.raises((DataError, OptionError), match=message):
        make.cohort(**keys)


def test_a_study_too_large_for_memory_is_refused(make, two, monkeypatch):
    monkeypatch.setattr(checks, "MAX_STUDY_BYTES", 100_000)
    make.cohort()
    with pytest.raises(DataError, match="GB of signal"):
        make.cohort(rate=1000)


def test_a_file_that_misses_the_pattern_is_named(make):
    for seed, name in enumerate(["a_1.csv", "b_1.csv", "c-1.csv", "notes.txt"]):
        make.write(f"raw/{name}", make.recording(seed=seed, label=HALVES))
    notes = make.cohort("raw/{subject}_{recording}.csv").audit.notes
    assert notes == ("raw/c-1.csv: Not read, for not fitting data.files.",)


def test_subjects_who_differ_only_in_leading_zeros_are_refused(make, two):
    make.write("S02.csv", make.recording(seed=5, label=HALVES))
    with pytest.raises(DataError, match="'S02' and 's2' differ only in leading zeros"):
        make.cohort()
