"""Each export holds the same motion, written as its app or device would write it."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harlab.data import ReadOptions, inspect_recording, read_blocks
from harlab.data.vocabulary import read_heading
from harlab.errors import DataError, HarlabError

G, EPOCH = 9.80665, 1_706_702_400
T = np.arange(300) / 50
ACC = np.column_stack([np.sin(9 * T), 1 + np.cos(7 * T), 9.7 + np.sin(11 * T)])
GYRO = np.column_stack([np.cos(5 * T), np.sin(6 * T), np.cos(8 * T)])
DEGREES = np.degrees(GYRO)
GRAVITY = np.tile([0, 1, 9.7], (300, 1))
NS = np.round(T * 1e9).astype(np.int64) + EPOCH * 10**9
DATES = pd.to_datetime(NS)
ISO = DATES.strftime("%Y-%m-%dT%H:%M:%S.%f").str[:-3]
ACTIGRAPH = (
    "------ Data File Created By ActiGraph GT3X+ ActiLife v6 date format d/M/yyyy at 50 Hz ------\n"
    "Start Time 12:00:00\nStart Date 1/2/2024\nEpoch Period (hh:mm:ss) 00:00:00\n-----------\n"
)


def table(header, *columns, sep=",", end="", decimal="."):
    frame = pd.concat([pd.DataFrame(np.asarray(column)) for column in columns], axis=1)
    body = frame.to_csv(header=False, index=False, sep=sep, decimal=decimal, float_format="%.6f")
    return header + "\n" * bool(header) + "".join(f"{line}{end}\n" for line in body.splitlines())


def axes(spelling, sep=","):
    return sep.join(spelling.format(axis, axis.lower()) for axis in "XYZ")


def phyphox(sep, decimal):
    return table(
        '"Time (s)"' + sep + axes('"Acceleration {1} (m/s^2)"', sep), T, ACC, sep=sep, decimal=decimal
    )


EXPORTS = {
    "phyphox commas": phyphox(",", "."),
    "phyphox tabs": phyphox("\t", "."),
    "phyphox semicolons": phyphox(";", "."),
    "phyphox tabs, decimal commas": phyphox("\t", ","),
    "phyphox semicolons, decimal commas": phyphox(";", ","),
    "physics toolbox": table(
        "\ntime,gFx,gFy,gFz,ax,ay,az,wx,wy,wz,", T, ACC / G, ACC - GRAVITY, GYRO, end=","
    ),
    "physics toolbox, other locale": table(
        "time;gFx;gFy;gFz;TgF", DATES.strftime("%H:%M:%S:%f").str[:-3], ACC / G, T, sep=";", decimal=","
    ),
    "androsensor": table(
        f"{axes('ACCELEROMETER {} (m/s²)', ';')};Time since start in ms ;YYYY-MO-DD HH-MI-SS_SSS",
        ACC,
        T * 1000,
        DATES.strftime("%Y-%m-%d %H:%M:%S:%f").str[:-3],
        sep=";",
    ),
    "sensorlog": table(
        f"loggingTime(txt),locationTimestamp_since1970(s),accelerometerTimestamp_sinceReboot(s),"
        f"{axes('accelerometerAcceleration{}(G)')},{axes('gyroRotation{}(rad/s)')}",
        ISO + "-04:00",
        T * 0,
        T + 9130,
        -ACC / G,
        GYRO,
    ),
    "core motion": table(
        f",{axes('gravity.{1}')},{axes('rotationRate.{1}')},{axes('userAcceleration.{1}')}",
        np.arange(300),
        -GRAVITY / G,
        GYRO,
        (GRAVITY - ACC) / G,
    ),
    "metawear": table(
        f"epoch (ms),time (01:00),elapsed (s),{axes('{1}-axis (g)')}", NS // 10**6, ISO, T, ACC / G
    ),
    "shimmer": table(
        f'"sep=\t"\nS_Timestamp_Unix_CAL,{axes("S_Accel_WR_{}_CAL")},{axes("S_Accel_LN_{}_CAL")},{axes("S_Gyro_{}_CAL")},\n'
        f"ms{',m/(s^2)' * 6}{',deg/s' * 3},".replace(",", "\t"),
        NS // 10**6,
        -ACC,
        ACC,
        DEGREES,
        sep="\t",
        end="\t",
    ),
    "movella dot, whose clock wraps": table(
        f"sep=,\nDeviceTag:,LF,,,\nOutputRate:,50Hz,,,\n\nPacketCounter,SampleTimeFine,{axes('Acc_{}')},{axes('Gyr_{}')}",
        np.arange(300),
        (np.arange(300) * 20_000 - 10**6) % 2**32,
        ACC,
        DEGREES,
    ),
    "xsens, whose counter wraps": table(
        f"// Update Rate: 50.0Hz\nPacketCounter,SampleTimeFine,{axes('Acc_{}')},{axes('Gyr_{}')}".replace(
            ",", "\t"
        ),
        (np.arange(300) - 9) % 2**16,
        [""] * 300,
        ACC,
        GYRO,
        sep="\t",
    ),
    "x-imu": table(
        f"Timestamp (us),{axes('Gyroscope {} (deg/s)')},{axes('Accelerometer {} (g)')}",
        T * 1e6,
        DEGREES,
        ACC / G,
    ),
    "polar": table(
        f"Phone timestamp;sensor timestamp [ns];{axes('{} [mg]', ';')}",
        ISO,
        NS - 10**18,
        ACC / G * 1e3,
        sep=";",
    ),
    "arduino": table("aX,aY,aZ,gX,gY,gZ", ACC / G, DEGREES),
    "actigraph": table(ACTIGRAPH + axes("Accelerometer {}"), ACC / G),
    "actigraph with no header": table(ACTIGRAPH.strip(), ACC / G),
    "actigraph with timestamps": table(
        f"{ACTIGRAPH}Timestamp,{axes('Accelerometer {}')}",
        DATES.strftime("1/2/%Y %H:%M:%S.%f").str[:-3],
        ACC / G,
    ),
    "geneactiv": table(
        "Device Type,GENEActiv\nSubject Notes,\0\0\0\n" + "Range,0 to 5000\n\n" * 48,
        DATES.strftime("%Y-%m-%d %H:%M:%S:%f").str[:-3],
        ACC / G,
        np.zeros((300, 3), int),
    ),
    "axivity": table("", ISO.str.replace("T", " "), ACC / G, DEGREES),
    "axivity in unix time": table("", EPOCH + T, ACC / G),
    "empatica e4": table(
        f"{EPOCH}.000000, {EPOCH}.000000, {EPOCH}.000000\n50.000000, 50.000000, 50.000000", ACC / G * 64
    ),
    "empatica e4 with an empty row": table(f"{EPOCH},{EPOCH},{EPOCH}\n\n50,50,50", ACC / G * 64),
    "edge impulse.json": json.dumps(
        {
            "payload": {
                "interval_ms": 20,
                "sensors": [{"name": f"acc{a}", "units": "m/s2"} for a in "XYZ"],
                "values": ACC.tolist(),
            }
        }
    ),
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_an_export_gives_si_units_in_androids_sign(make, kind):
    path = make.write(kind if kind.endswith(".json") else "export.csv", EXPORTS[kind])
    options = {"recorded_rate": 50} if kind in ("arduino", "core motion") else {}
    (stream,) = inspect_recording(path, ReadOptions(**options)).streams
    assert (stream.samples, stream.rate_hz, stream.duration_s) == pytest.approx((300, 50, 5.98))
    channels = (
        make.channels if "gyro_x" in [channel.name for channel in stream.channels] else make.channels[:3]
    )
    found = make.signal(path, channels=channels, **options)
    np.testing.assert_allclose(found, np.hstack([ACC, GYRO])[:, : len(channels)], atol=1e-4)


def sensor_logger(make, platform, standardised):
    sign = -1 if platform == "ios" and not standardised else 1
    files = {"Accelerometer": sign * (ACC - GRAVITY), "Gravity": sign * GRAVITY, "Gyroscope": GYRO}
    files["AccelerometerUncalibrated"] = sign * (ACC + 0.1) / (G if sign < 0 else 1)
    for name, values in files.items():
        make.write(f"take/{name}.csv", table("time,seconds_elapsed,z,y,x", NS, T, values[:, ::-1]))
    make.write("take/Annotation.csv", "")
    make.write(
        "take/Location.csv", table("time,seconds_elapsed,latitude,longitude", NS[:1], T[:1], [1.5], [2.5])
    )
    metadata = f"version,platform,sensors,standardisation\n3,{platform},A|B,{str(standardised).lower()}"
    return make.write("take/Metadata.csv", metadata).parent


@pytest.mark.parametrize(("platform", "standardised"), [("ios", False), ("ios", True), ("android", False)])
def test_sensor_logger_as_a_folder_or_zip(make, tmp_path, platform, standardised):
    folder = sensor_logger(make, platform, standardised)
    for source in (folder, shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "take")):
        np.testing.assert_allclose(make.signal(source), np.hstack([ACC, GYRO]), atol=1e-4)
    found = make.signal(folder / "AccelerometerUncalibrated.csv", channels=make.channels[:3])
    np.testing.assert_allclose(found, ACC + 0.1, atol=1e-4)


def test_sensor_logger_with_a_watch_and_annotations(make):
    sensor_logger(make, "ios", False)
    header = f"time,seconds_elapsed,{axes('rotationRate{}')},{axes('gravity{}')},{axes('acceleration{}')}"
    make.write("take/WristMotion.csv", table(header, NS, T, -GYRO, -GRAVITY / G, (ACC - GRAVITY) / G))
    make.write(
        "take/Annotation.csv", table("time,seconds_elapsed,text", NS[[0, 150]], [0.1, 3.1], ["sit", "walk"])
    )
    cohort = make.cohort("{subject}", sources={"wrist": ["watch"]}, channels=["acc", "gyro"])
    windows = cohort.windows("wrist")
    np.testing.assert_allclose(windows.signal, np.hstack([2 * GRAVITY - ACC, -GYRO]), atol=1e-4)
    assert windows.recordings[0].reference.start_s == pytest.approx([0, 3], abs=1e-5)
    assert cohort.classes == ("sit", "walk")


def test_no_window_joins_two_arduino_gestures(make):
    lines = EXPORTS["arduino"].splitlines(keepends=True)
    bursts = lines[0] + "".join("".join(lines[first : first + 100]) + "\n" for first in (1, 101, 201))
    blocks = read_blocks(
        make.write("a.csv", bursts), channels=["acc_x"], rate=50, options=ReadOptions(rate=50)
    )
    assert [(len(block.signal), block.continues) for block in blocks] == [(100, False)] * 3


@pytest.mark.parametrize("name", ["a.cwa", "a.gt3x", "a.json", "a.zip"])
def test_a_damaged_file_is_named(make, name):
    with pytest.raises(HarlabError, match=name):
        inspect_recording(make.write(name, "not what it claims to be"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("x_acc", ("acc", "x", "")),
        ("Acceleration Y [g]", ("acc", "y", "")),
        ("gyro_z_dps", ("gyro", "z", "")),
        ("leftWristAccX", ("acc", "x", "left_wrist")),
        ("acc2_y", ("acc", "y", "2")),
        ("acc_ankle_z", ("acc", "z", "ankle")),
        ("LINEAR ACCELERATION X", ("linacc", "x", "")),
        ("angular_acceleration_x", ("", "", "")),
        ("max", ("", "", "")),
        ("accuracy", ("", "", "")),
    ],
)
def test_column_names(name, expected):
    heading = read_heading(name)
    assert (heading.sensor, heading.axis, heading.place) == expected


@given(kind=st.sampled_from([kind for kind in EXPORTS if "." not in kind]), data=st.data())
def test_a_mangled_export_is_read_or_refused(tmp_path_factory, kind, data):
    content = EXPORTS[kind][: data.draw(st.integers(0, 4000))]
    for _ in range(data.draw(st.integers(0, 4))):
        at = data.draw(st.integers(0, len(content)))
        noise = data.draw(st.text('0129,;.\t\n\r :-e"xN(', max_size=4))
        content = content[:at] + noise + content[at + data.draw(st.integers(0, 30)) :]
    path = tmp_path_factory.mktemp("fuzz") / "export.csv"
    path.write_bytes(content.encode())
    try:
        blocks = list(read_blocks(path, channels=["acc_x"], rate=50, options=ReadOptions(rate=50)))
    except DataError as error:
        assert "export.csv" in str(error)
    else:
        assert all(np.isfinite(block.signal).all() for block in blocks)
