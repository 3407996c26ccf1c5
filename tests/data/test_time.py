import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harlab.data import ReadOptions, inspect_recording, read_blocks
from harlab.data.timing import clock
from harlab.errors import DataError
from harlab.tables import text

EPOCH = 1_706_702_400  # noon on 31 January 2024


def dates(spelling):
    return lambda time: pd.to_datetime(EPOCH * 1000 + np.round(time * 1000), unit="ms").strftime(spelling)


SPELLINGS = {
    "s from zero": lambda time: time,
    "ms from boot": lambda time: np.round(time * 1e3) + 123_456,
    "us from boot": lambda time: np.round(time * 1e6) + 1_700_000_000,
    "ns from boot": lambda time: np.round(time * 1e9).astype(int) + 1_700_000_000_000,
    "unix s": lambda time: EPOCH + time,
    "unix ms": lambda time: np.round((EPOCH + time) * 1e3),
    "unix ns": lambda time: np.round(time * 1e9).astype(int) + EPOCH * 10**9 + 1,
    "whole seconds": lambda time: np.floor(EPOCH + time + 0.4 + 1e-6),
    "iso": dates("%Y-%m-%dT%H:%M:%S.%f"),
    "iso with zone": dates("%Y-%m-%d %H:%M:%S.%f+01:00"),
    "iso in whole seconds": dates("%Y-%m-%d %H:%M:%S"),
    "colon before the fraction": dates("%Y-%m-%d %H:%M:%S:%f"),
    "day first": dates("%d/%m/%Y %H:%M:%S.%f"),
    "month first": dates("%m/%d/%Y %H:%M:%S.%f"),
    "points": dates("%d.%m.%Y %H:%M:%S,%f"),
    "month by name": dates("%d %b %Y %H:%M:%S.%f"),
    "across midnight": lambda time: dates("%H:%M:%S.%f")(time + 43_195),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_time_gives_the_same_signal(make, spelling):
    frame = make.recording()
    path = make.write("a.csv", frame.assign(time=SPELLINGS[spelling](frame["time"].to_numpy())))
    np.testing.assert_allclose(make.signal(path), frame[make.channels], atol=1e-4)


def test_an_ambiguous_date_asks_for_its_format(make):
    frame = make.recording()
    path = make.write("a.csv", frame.assign(time=dates("01/02/%Y %H:%M:%S.%f")(frame["time"].to_numpy())))
    with pytest.raises(DataError, match=r"day or the month.*time_format"):
        make.signal(path)
    assert len(make.signal(path, time_format="%d/%m/%Y %H:%M:%S.%f")) == 500


def test_a_counter_is_no_clock_without_a_rate(make):
    frame = make.recording(time=np.arange(500))
    with pytest.raises(DataError, match="time_unit"):
        make.signal(frame)
    np.testing.assert_allclose(make.signal(frame, recorded_rate=50), frame[make.channels], atol=1e-5)


def test_late_delivery_is_repaired(make):
    true = np.arange(3000) / 102.4
    late = true.copy()
    rng = np.random.default_rng(0)
    for row in range(20, 2950, 47):
        late[row] += rng.uniform(0.03, 0.15)
    frame = pd.DataFrame(make.motion(true), columns=make.channels)
    frame["timestamp"] = np.floor((EPOCH + np.maximum.accumulate(late)) * 1000)
    found = make.signal(frame, rate=100)
    assert len(found) == 2929
    # A millisecond's error in time is 0.04 here; the stamps as they stand would give 4.
    assert np.abs(found - make.motion(np.arange(len(found)) / 100)).max() < 0.08


def test_dropped_packets_keep_their_holes(make):
    frame = make.recording(30, 100)
    kept = frame[(np.random.default_rng(1).random(3000) > 0.2) | (frame.index % 2999 == 0)]
    assert np.abs(make.signal(kept, rate=100) - frame[make.channels]).to_numpy().mean() < 0.01


@pytest.mark.parametrize("size", [5, 40])
def test_rows_stamped_as_their_packet_arrived_are_spread(make, size):
    frame = make.recording(20, 100)
    row = np.arange(2000)
    stamped = frame.assign(time=(row // size + 1) * size * 10 + row % size * 0.1)
    np.testing.assert_allclose(make.signal(stamped, rate=100), frame[make.channels], atol=1e-3)


def test_times_that_are_truly_uneven_are_kept(make):
    time = np.append(0, np.random.default_rng(0).uniform(0.003, 0.017, 2000).cumsum())
    found = make.signal(pd.DataFrame(make.motion(time), columns=make.channels).assign(time=time), rate=100)
    assert np.abs(found - make.motion(np.arange(len(found)) / 100)).mean() < 0.01


def test_rows_that_overtook_each_other_are_put_in_order(make):
    frame = make.recording()
    order = np.arange(500)
    order[[100, 101]] = 101, 100
    np.testing.assert_allclose(make.signal(frame.iloc[order]), frame[make.channels], atol=1e-5)


def test_gaps_and_jumps_part_the_blocks(make):
    frame = make.recording(12)
    frame.loc[200:, "time"] += 36_000
    frame.loc[400:, "time"] -= 90_000
    notes = []
    blocks = list(read_blocks(frame, channels=make.channels, rate=50, on_note=notes.append))
    assert [(len(block.signal), block.continues) for block in blocks] == [(200, False)] * 3
    assert [block.start_s for block in blocks] == pytest.approx([0, 36_004, 36_009])
    assert any("Gaps" in note for note in notes) and any("jumps back" in note for note in notes)


@pytest.mark.parametrize(("row", "stamp"), [(0, 0), (250, 0), (250, 1e18), (499, 1e300)])
def test_a_wild_stamp_costs_one_row(make, row, stamp):
    frame = make.recording(start=EPOCH)
    frame.loc[row, "time"] = stamp
    (stream,) = inspect_recording(frame).streams
    assert (stream.samples, stream.dropped_rows, stream.clock_jumps) == (499, 1, 0)
    assert stream.duration_s < 10
    assert len(make.signal(frame)) == 499


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (np.zeros(500), "unit|advance"),
        (-np.arange(500) / 50, "does not advance"),
        (np.arange(500) * 1e-7, "limits"),
    ],
)
def test_a_useless_clock_is_refused(make, time, message):
    with pytest.raises(DataError, match=message):
        make.signal(make.recording(time=time))


@pytest.mark.parametrize(("recorded", "rate"), [(102.4, 100), (200, 100), (100, 30), (1000, 20), (50, 100)])
def test_resampling_keeps_what_the_new_rate_can_hold(make, recorded, rate):
    found = make.signal(make.recording(40, recorded), rate=rate)
    assert abs(len(found) - 40 * rate) <= 1
    np.testing.assert_allclose(found[20:-20], make.motion(np.arange(len(found)) / rate)[20:-20], atol=0.01)


def test_going_down_filters_first(make):
    frame = make.recording(10, 200)
    frame["acc_x"] = np.sin(2 * np.pi * 47 * frame["time"])
    assert np.abs(make.signal(frame, rate=50)[20:-20, 0]).max() < 0.01


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 99), rate=st.sampled_from([20, 50, 64]), size=st.integers(2000, 40_000))
def test_chunks_change_nothing(make, monkeypatch, seed, rate, size):
    monkeypatch.setattr(clock, "SPAN_ROWS", 1024)
    rng = np.random.default_rng(seed)
    frame = make.recording(80, seed=seed).round(3)
    frame["time"] = np.maximum.accumulate(frame["time"] + 0.1 * (rng.random(4000) < 0.02)).round(3)
    frame["time"] += np.cumsum(rng.random(4000) < 0.0005)
    frame.loc[rng.integers(0, 4000, 3), "acc_y"] = np.nan
    path = make.write("a.csv", frame)
    monkeypatch.setattr("harlab.data.reading.feed.HEAD_ROWS", 500)
    monkeypatch.setattr(text, "CHUNK_BYTES", size)
    chunked, whole = (
        list(read_blocks(source, channels=make.channels, rate=rate)) for source in (path, frame)
    )
    assert [(block.start_s, block.continues) for block in chunked] == [
        (b.start_s, b.continues) for b in whole
    ]
    for one, other in zip(chunked, whole, strict=True):
        np.testing.assert_array_equal(one.signal, other.signal)


def test_spans_join_without_a_seam(make, monkeypatch):
    frame = make.recording(60, 128)
    whole = make.signal(frame)
    monkeypatch.setattr(clock, "SPAN_ROWS", 2048)
    blocks = list(read_blocks(frame, channels=make.channels, rate=50, options=ReadOptions()))
    assert [block.continues for block in blocks] == [False, True, True, True]
    np.testing.assert_allclose(np.concatenate([block.signal for block in blocks]), whole, atol=1e-4)


def test_the_audit_tells_a_rate_that_was_given_from_one_that_the_file_shows(make):
    frame = make.recording()
    files = {
        make.write("stamped.csv", frame): True,
        make.write("stated.csv", "Sample rate: 50 Hz\n" + frame[make.channels].to_csv(index=False)): True,
        make.write("counted.csv", frame.assign(time=range(len(frame)))): False,
        make.write("bare.csv", frame[make.channels]): False,
    }
    for path, timed in files.items():
        assert inspect_recording(path, ReadOptions(rate=50)).streams[0].timed is timed, path.name
