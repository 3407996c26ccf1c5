import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harlab
from harlab.errors import DataError, OptionError


@pytest.fixture(scope="module", params=["plain", "wide"])
def model(request, trained):
    return harlab.load(trained / f"{request.param}.harlab")


def test_a_new_recording_is_labelled_and_measured(model, made_up):
    recording = made_up.recording(99)
    timeline = model.predict(recording)
    frame = timeline.to_frame()
    assert list(frame) == ["recording", "start_s", "end_s", "predicted", "confidence"]
    np.testing.assert_allclose(frame["start_s"], 0.6 * np.arange(len(frame)))
    middles = recording["label"].to_numpy()[15 * np.arange(len(frame)) + 15]
    assert (frame["predicted"] == middles).mean() > 0.9
    assert timeline.bouts()["predicted"].tolist() == ["sit", "rise", "walk", "sit"]
    trip = timeline.measures().set_index("measure").loc["span_s:trip", "value"]
    assert trip == pytest.approx((recording["label"] != "sit").sum() / 25, abs=0.6)


def test_prediction_cuts_the_windows_that_training_saw(trained):
    windows = harlab.load_cohort(harlab.Study.read(trained / "study.toml")).windows()
    model = harlab.load(trained / "plain.harlab")
    expected = model.predict_proba(windows.to_array()[windows.recording == 0])
    np.testing.assert_allclose(model.predict(trained / "data/p1/1.csv").probabilities, expected, atol=1e-5)


@settings(max_examples=10)
@given(cuts=st.lists(st.integers(0, 600), max_size=30))
def test_live_answers_equal_batch_answers_for_any_chunks(model, made_up, cuts):
    samples = made_up.recording(98)[made_up.channels].to_numpy()
    stream, timeline = model.stream(), model.predict(samples)
    answers = [
        answer for chunk in np.split(samples, sorted(cuts)) for answer in stream.push(chunk)
    ] + stream.flush()
    np.testing.assert_allclose(
        [answer.probabilities for answer in answers], timeline.probabilities, atol=1e-5
    )
    np.testing.assert_allclose([answer.start_s for answer in answers], timeline.to_frame()["start_s"])


def test_a_live_answer_comes_with_the_last_sample_that_it_needs(model, made_up):
    stream, expects = model.stream(), model.signature
    counts = [len(stream.push(row)) for row in made_up.recording(1)[made_up.channels].to_numpy()[:70]]
    assert (np.flatnonzero(counts) + 1)[:2].tolist() == [30 + expects.margin, 45 + expects.margin]


def test_gaps_stay_gaps(model, made_up):
    recording = made_up.recording(97)
    timeline = model.predict(recording[(recording["time"] < 12) | (recording["time"] >= 15)])
    for frame in (timeline.to_frame(), timeline.bouts()):
        assert ((frame["end_s"] <= 12.001) | (frame["start_s"] >= 14.999)).all()
        assert (frame["start_s"] >= 15).any()


def test_other_units_and_another_rate_give_the_same_labels(model, made_up, tmp_path):
    recording = made_up.recording(96)
    time = np.arange(0, recording["time"].iloc[-1], 1 / 200)
    columns = {"Time (ms)": time * 1000}
    for name in reversed(made_up.channels):
        unit, size = ("g", 9.80665) if name.startswith("acc") else ("deg/s", np.pi / 180)
        columns[f"{name} ({unit})"] = np.interp(time, recording["time"], recording[name]) / size
    pd.DataFrame(columns).to_csv(tmp_path / "other.csv", index=False)
    one, other = (
        model.predict(source).to_frame()["predicted"][:36] for source in (recording, tmp_path / "other.csv")
    )
    assert (one == other).mean() >= 0.97


def test_bad_input_is_named(model, made_up):
    recording = made_up.recording(1)
    with pytest.raises(DataError, match="gyro_x"):
        model.predict(recording[["time", "acc_x", "acc_y", "acc_z"]])
    with pytest.raises(DataError, match=r"window of 1\.2 s"):
        model.predict(recording[:20])
    with pytest.raises(DataError, match="NaN"):
        model.stream().push([np.nan] * 6)
    with pytest.raises(DataError, match="shaped"):
        model.stream().push(np.zeros((6, 10)))


def test_a_model_reads_files_like_its_studys_and_files_that_describe_themselves(made_up, tmp_path):
    def bare(recording):
        return recording.drop(columns="time").assign(**{n: recording[n] * -100 for n in made_up.channels[:3]})

    study = made_up.study(tmp_path, "[models.mlp]\nepochs = 60", subjects=2)
    for path in tmp_path.glob("data/*/*.csv"):
        bare(pd.read_csv(path)).to_csv(path, index=False, header=False)
    keys = f"[data]\nrate = 25\nunits = {{acc = -0.01}}\ncolumns = {[*made_up.channels, 'label']}\n"
    study.write_text(study.read_text().replace("[data]\n", keys))
    model, new = harlab.load(harlab.train(study, "mlp")), made_up.recording(95)
    bare(new).to_csv(tmp_path / "bare.csv", index=False, header=False)
    new.rename(columns={n: f"{n} (m/s^2)" for n in made_up.channels[:3]}).to_csv(
        tmp_path / "told.csv", index=False
    )
    expected = model.predict(new[made_up.channels].to_numpy()).probabilities
    for source in (tmp_path / "bare.csv", tmp_path / "told.csv", new):
        np.testing.assert_allclose(model.predict(source).probabilities, expected, atol=1e-3)
    assert "rate = 25" in " ".join(model.predict(tmp_path / "bare.csv").notes)


def test_a_file_with_no_time_is_not_assumed_to_be_at_the_models_rate(made_up, tmp_path):
    study = made_up.study(tmp_path, "[models.mlp]\nepochs = 1", subjects=2)
    study.write_text(study.read_text().replace("[data]\n", "[data]\nrate = 25\n"))
    model = harlab.load(harlab.train(study, "mlp"))
    made_up.recording(1, rate=50).drop(columns="time").to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(DataError, match="rate"):
        model.predict(tmp_path / "new.csv")
    assert (
        model.predict(tmp_path / "new.csv", options=harlab.ReadOptions(rate=50)).bouts()["end_s"].max() < 27
    )


def test_the_studys_units_and_sign_hold_for_frames_and_for_other_column_names(made_up, tmp_path):
    def as_logged(recording):
        factors = dict(zip(made_up.channels, [-1] * 3 + [180 / np.pi] * 3, strict=True))
        return recording.assign(**{name: recording[name] * factor for name, factor in factors.items()})

    study = made_up.study(tmp_path, "[models.mlp]\nepochs = 60", subjects=2)
    for path in tmp_path.glob("data/*/*.csv"):
        as_logged(pd.read_csv(path)).rename(columns={"time": "when"}).to_csv(path, index=False)
    keys = '[data]\ntime = "when"\nsign = "ios"\nunits = {gyro = "deg/s"}\n'
    study.write_text(study.read_text().replace("[data]\n", keys))
    model, new = harlab.load(harlab.train(study, "mlp")), made_up.recording(95)
    as_logged(new).to_csv(tmp_path / "new.csv", index=False)
    expected = model.predict(new[made_up.channels].to_numpy()).probabilities
    for source in (tmp_path / "new.csv", as_logged(new)):
        timeline = model.predict(source)
        np.testing.assert_allclose(timeline.probabilities, expected, atol=1e-3)
        assert "sign = ios" in timeline.notes[0]


def test_an_index_of_seconds_is_the_time(model, made_up):
    recording = made_up.recording(1, rate=50)
    indexed = recording[made_up.channels].set_axis(recording["time"].to_numpy())
    pd.testing.assert_frame_equal(model.predict(indexed).to_frame(), model.predict(recording).to_frame())


def test_a_dead_channel_is_noted_and_a_stream_in_g_is_refused(model, made_up):
    recording = made_up.recording(1)
    assert model.predict(recording).notes == ()
    assert model.predict(recording.assign(gyro_y=0)).notes == ("The frame: gyro_y never changes.",)
    with pytest.raises(DataError, match="in g"):
        model.stream().push(recording[made_up.channels] / 9.81)


def test_an_output_replaces_an_earlier_one_but_never_a_recording(trained, made_up, tmp_path):
    for name in ("a.csv", "b.csv"):
        made_up.recording(1).to_csv(tmp_path / name, index=False)
    for _ in range(2):
        harlab.predict(
            trained / "plain.harlab", tmp_path / "b.csv", tmp_path / "out.csv", measures=tmp_path / "m.csv"
        )
    with pytest.raises(OptionError, match="did not write"):
        harlab.predict(trained / "plain.harlab", [tmp_path / "b.csv"], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
