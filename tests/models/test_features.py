import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harlab import features
from harlab.errors import DataError
from harlab.models.features import Features
from harlab.models.vectors import find_vectors, rotations

SIX = tuple(f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz")


def named(windows, channels=SIX, kind="basic"):
    values = features(windows, channels=channels, rate=50, kind=kind)
    return dict(zip(Features(channels, 50, kind == "extended").names, values.T, strict=True))


@given(time=st.integers(2, 80), seed=st.integers(0, 99))
def test_features_are_what_their_names_say(time, seed):
    x = np.random.default_rng(seed).normal(2, 3, (4, 6, time))
    found, one, norm = named(x, kind="extended"), x[:, 1], np.linalg.norm(x[:, 3:], axis=1)
    expected = {
        "acc_y_mean": one.mean(1),
        "acc_y_median": np.median(one, axis=1),
        "acc_y_max": one.max(1),
        "acc_y_min": one.min(1),
        "acc_y_sd": one.std(1),
        "acc_y_range": np.ptp(one, axis=1),
        "acc_y_rms": np.sqrt((one**2).mean(1)),
        "acc_pitch": np.arctan2(-x[:, 0], np.hypot(x[:, 1], x[:, 2])).mean(1),
        "acc_roll": np.arctan2(x[:, 1], x[:, 2]).mean(1),
        "gyro_z_integral": x[:, 5].sum(1) / 50,
        "gyro_norm_median": np.median(norm, axis=1),
        "acc_y_roughness": np.abs(np.diff(one)).mean(1),
        "acc_y_trend": (one * np.linspace(-1, 1, time)).mean(1),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-4, err_msg=name)
    if time > 5:
        pearson = [np.corrcoef(window[1], window[2])[0, 1] for window in x]
        np.testing.assert_allclose(found["acc_yz_correlation"], pearson, atol=1e-3)


@pytest.mark.parametrize(
    ("channels", "count"),
    [
        (SIX, 47),
        (SIX[:3], 23),
        (SIX[3:], 24),
        (("linacc_x", "linacc_y", "linacc_z"), 21),
        (("heart", "acc_x"), 14),
        (tuple(f"{device}.{name}" for device in "ab" for name in SIX), 94),
    ],
)
def test_angles_and_integrals_exist_only_with_their_sensors(channels, count):
    assert len(named(np.ones((2, len(channels), 25)), channels)) == count


def test_a_negative_zero_does_not_flip_the_roll():
    x = np.zeros((2, 6, 10))
    x[:, 2], x[1, 1] = -9.8, -0.0
    assert named(x)["acc_roll"] == pytest.approx([np.pi, np.pi])


def test_windows_with_time_before_channels_are_refused():
    with pytest.raises(DataError, match="6 channels"):
        features(np.zeros((3, 50, 6)), channels=SIX, rate=50)


def test_the_sensors_of_a_device_turn_together_and_other_channels_stay():
    channels = (*(f"{device}.{name}" for device in "ab" for name in SIX), "heart")
    bank = rotations(find_vectors(channels), 13, 10)
    np.testing.assert_allclose(bank @ bank.swapaxes(1, 2), np.broadcast_to(np.eye(13), bank.shape), atol=1e-5)
    np.testing.assert_array_equal(bank[:, :3, :3], bank[:, 3:6, 3:6])
    np.testing.assert_allclose(np.linalg.det(bank[:, :3, :3]), 1, atol=1e-5)
    assert np.abs(bank[:, :3, :3] - bank[:, 6:9, 6:9]).max() > 0.1
    assert (bank[:, 12, 12] == 1).all()
