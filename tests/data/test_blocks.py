import numpy as np
import pandas as pd
import pytest

from harlab.data import DataPlan, ReadOptions, find_takes, read_blocks
from harlab.errors import DataError

ACC, GYRO = ["acc_x", "acc_y", "acc_z"], ["gyro_x", "gyro_y", "gyro_z"]


def in_g_and_degrees(frame):
    return frame.assign(**(frame[ACC] / 9.80665), **np.degrees(frame[GYRO]))


def test_any_holder_gives_the_same_signal(make, tmp_path):
    frame = make.recording()
    frame.to_parquet(tmp_path / "a.parquet")
    indexed = frame.set_index(pd.to_datetime(frame.pop("time"), unit="s").rename(None))
    sources = [tmp_path / "a.parquet", make.write("a.csv.gz", make.recording()), indexed, frame.to_numpy()]
    for source in sources:
        np.testing.assert_allclose(make.signal(source, rate=50, recorded_rate=50), frame, atol=1e-5)


def test_other_units_and_another_rate_give_the_same_signal(make):
    notes = []
    saved = make.write("a.csv", in_g_and_degrees(make.recording(rate=200)))
    blocks = read_blocks(saved, channels=make.channels, rate=100, on_note=notes.append)
    found = np.concatenate([block.signal for block in blocks])
    np.testing.assert_allclose(
        found[10:-10], make.signal(make.recording(rate=100), rate=100)[10:-10], atol=0.01
    )
    assert any("read as g" in note for note in notes) and any("read as deg/s" in note for note in notes)


def test_a_header_outranks_remembered_options(make):
    frame = make.recording()
    named = frame.rename(columns={name: f"{name} [m/s2]" for name in ACC})
    np.testing.assert_allclose(
        make.signal(named, units={"acc": "g"}, label="gone"), frame[make.channels], atol=1e-5
    )
    with pytest.raises(DataError, match="read as g, acc has a norm near"):
        make.signal(frame, units={"acc": "g"})


def test_columns_can_be_named_but_not_silently_contradicted(make):
    frame = make.recording()
    path = make.write("a.csv", frame.rename(columns={"time": "when", "gyro_x": "roll rate"}))
    found = make.signal(
        path, time="When", columns={"acc_x": "acc_y", "acc_y": "acc_x", "gyro_x": "Roll Rate"}
    )
    np.testing.assert_allclose(found, frame[["acc_y", "acc_x", "acc_z", *GYRO]], atol=1e-5)
    with pytest.raises(DataError, match=r"calls a column acc_x that data\.columns calls gyro_x"):
        make.signal(path, columns=["time", *GYRO, *ACC])


def test_a_frame_saved_with_its_index_keeps_its_times(make, tmp_path):
    frame = make.recording()
    frame.index = pd.to_datetime(frame.pop("time") + 1.7e9, unit="s", utc=True).rename(None)
    frame.tz_convert("Asia/Kolkata").to_csv(tmp_path / "a.csv")
    for source in (tmp_path / "a.csv", frame.tz_convert("Europe/Madrid")):
        np.testing.assert_allclose(make.signal(source), frame, atol=1e-4)


def test_counts_need_a_unit(make):
    frame = make.recording()
    counts = frame.assign(**(frame[ACC] * 400))
    with pytest.raises(DataError, match="units ="):
        make.signal(counts)
    np.testing.assert_allclose(make.signal(counts, units={"acc": 1 / 400}), frame[make.channels], atol=1e-5)


def test_degrees_after_a_calm_start_are_refused(make, monkeypatch):
    monkeypatch.setattr("harlab.data.reading.feed.HEAD_ROWS", 100)
    frame = make.recording()
    frame.loc[200:, GYRO] *= 57.3
    with pytest.raises(DataError, match="deg/s"):
        make.signal(frame)


def test_gravity_is_added_but_never_assumed(make):
    frame = make.recording()
    free = frame.assign(acc_z=frame["acc_z"] - 9.8).rename(columns=lambda name: name.replace("acc", "linacc"))
    with pytest.raises(DataError, match=r"lacks acc_x, acc_y, acc_z.*cannot stand in"):
        make.signal(free)
    with pytest.raises(DataError, match="named as free of gravity"):
        make.signal(frame.rename(columns=lambda name: name.replace("acc", "linacc")), channels=["linacc_x"])
    parts = free.assign(gravity_x=0, gravity_y=0, gravity_z=9.8)
    np.testing.assert_allclose(make.signal(parts), frame[make.channels], atol=1e-5)


def test_devices_come_by_name_or_alone(make):
    phone, watch = make.recording(), make.recording(rate=100, seed=1, start=2)
    both = ["phone.acc_x", "watch.acc_x"]
    (block,) = read_blocks({"phone": phone, "watch": watch}, channels=both, rate=50)
    assert (block.start_s, len(block.signal)) == (2, 400)
    np.testing.assert_allclose(block.signal[:, 0], phone["acc_x"][100:], atol=1e-5)
    np.testing.assert_allclose(block.signal[10:, 1], watch["acc_x"][20:800:2], atol=0.01)
    assert len(make.signal(watch, channels=["watch.acc_x"])) == 500
    with pytest.raises(DataError, match=r"lacks watch\.acc_x"):
        make.signal({"phone": phone}, channels=["watch.acc_x"])
    with pytest.raises(DataError, match="DEVICE=PATH"):
        make.signal(phone, channels=both)
    with pytest.raises(DataError, match="share no time"):
        make.signal({"phone": phone, "watch": make.recording(start=3600)}, channels=both)


def test_devices_that_count_from_their_own_start_meet_by_the_time_of_day(make):
    def logged(start):
        frame = make.recording()
        return frame.assign(
            date=(pd.Timestamp(start) + pd.to_timedelta(frame["time"], "s")).dt.strftime("%F %T.%f")
        )

    sources = {"a": logged("2024-01-31 12:00:00"), "b": logged("2024-01-31 12:00:04")}
    (block,) = read_blocks(sources, channels=["a.acc_x", "b.acc_x"], rate=50)
    assert (block.start_s, len(block.signal)) == (pytest.approx(4), 300)


@pytest.mark.parametrize(
    ("acc", "gyro", "joined"),
    [
        ([900, 500, 100], [900, 500, 100], [0, 1, 2]),
        ([900, 500, 100], [900, 100], [0, 2]),
        ([900, 100], [900, 500, 100], [0, 1]),
        ([0, 0, 0], [0, 0, 0], [0, 1, 2]),
    ],
)
def test_sensors_are_paired_across_jumps_of_the_clock(make, acc, gyro, joined):
    def laps(starts, columns):
        seeds = [start or lap for lap, start in enumerate(starts)]
        frames = [
            make.recording(4, seed=seed, start=start) for seed, start in zip(seeds, starts, strict=True)
        ]
        return pd.concat(frames)[["time", *columns]], seeds

    (first, seeds), (second, _) = laps(acc, ACC), laps(gyro, GYRO)
    make.write("take/acc.csv", first)
    found = make.signal(make.write("take/gyro.csv", second).parent)
    expected = np.vstack([make.motion(np.arange(200) / 50, seeds[lap]) for lap in joined])
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_sensors_may_fill_different_rows(make):
    frame = make.recording(rate=100)
    clean = frame.copy()
    frame.loc[::2, GYRO] = frame.loc[1::2, ACC] = np.nan
    np.testing.assert_allclose(
        make.signal(make.write("a.csv", frame))[1:-1], clean[make.channels][4:-2:2], atol=0.02
    )


def test_prediction_sees_what_training_saw(make, tmp_path):
    for device, rate in (("a", 102.4), ("b", 200)):
        make.write(
            f"s1_{device}.csv", make.recording(rate=rate, seed=int(rate), start=rate / 1000, label="x")
        )
    windows = make.cohort("{subject}_{device}.csv", rate=50).windows()
    plan = DataPlan.from_tables({"data": {"files": "{subject}_{device}.csv"}}, folder=tmp_path)
    options = ReadOptions.model_validate_json(plan.data.options.model_dump_json())
    (block,) = read_blocks(find_takes(plan)[0], channels=windows.channels, rate=50, options=options)
    np.testing.assert_array_equal(block.signal, windows.signal)
    assert block.start_s == windows.start_s[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,acc_x,acc_y,acc_z\n", "under two rows"),
        ("time,acc_x,acc_y,acc_z\n0,1,2,9\n0.1,1,two,9\n", "row 3: column 'acc_y' holds 'two'"),
        ("acc_x,acc_y,acc_z\n1,2,9\n1,2,9\n", "no time column"),
        ("time,acc_x,acc_y\n0,1,2\n0.1,1,2\n", "lacks acc_z"),
        ("0,1,2,9,4\n1,1,2,9,4\n", "keys columns, time or rate, and units"),
        ("time,x,y,z\n0,0.1,0,0\n0.1,0,0.1,0\n", "name no sensor"),
        ("time,sensor,x,y,z\n0,acc,1,2,9\n0.1,gyro,0,0,0\n", "several sensors or devices are mixed"),
        ("time,x,y,z,x,y,z\n0,1,2,9,0,0,0\n0.1,1,2,9,0,0,0\n", "several columns named 'x'"),
        ("time,acc_x (V),acc_y (V),acc_z (V)\n0,1,2,1\n0.1,1,2,1\n", "is in 'V'"),
    ],
)
def test_bad_files_are_refused_by_name(make, content, message):
    with pytest.raises(DataError, match=f"a.csv.*{message}"):
        make.signal(make.write("a.csv", content), channels=ACC)


def test_missing_values_and_a_cut_line_are_counted(make):
    frame = make.recording()
    frame.loc[[7, 90], "acc_x"] = np.nan, np.inf
    notes = []
    path = make.write("a.csv", frame.to_csv(index=False) + "10.0,1.5")
    (block,) = read_blocks(path, channels=ACC, rate=50, on_note=notes.append)
    assert block.signal.shape == (500, 3) and np.isfinite(block.signal).all()
    assert any("stray time: 2" in note for note in notes) and any("cut short" in note for note in notes)


@pytest.mark.parametrize(("header", "seconds"), [("time (min)", 60), ("Time [h]", 3600), ("time_min", 60)])
def test_time_may_be_in_minutes_or_hours(make, header, seconds):
    frame = make.recording()
    slow = frame.assign(time=frame["time"] / seconds).rename(columns={"time": header})
    np.testing.assert_allclose(make.signal(slow), frame[make.channels], atol=1e-4)


@pytest.mark.parametrize("code", [9999, -999])
def test_a_loggers_error_code_is_a_missing_value(make, code):
    frames, notes = [in_g_and_degrees(make.recording()) for _ in range(2)], []
    frames[0].loc[100, "acc_y"], frames[1].loc[100, "acc_y"] = code, np.nan
    (block,) = read_blocks(frames[0], channels=make.channels, rate=50, on_note=notes.append)
    np.testing.assert_array_equal(block.signal, make.signal(frames[1]))
    assert "impossible value, or a stray time: 1." in notes[-1]


def test_a_stated_unit_that_makes_the_values_impossible_is_refused(make):
    frame = make.recording()
    with pytest.raises(DataError, match="no wearable sensor"):
        make.signal(frame.assign(**frame[GYRO] * 100), units={"gyro": "rad/s"})
