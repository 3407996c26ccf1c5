from dataclasses import replace

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harlab import Study, load_cohort
from harlab.errors import OptionError, TrainingError
from harlab.models.calibration import temperature
from harlab.models.context import margin_for, rows_seen
from harlab.models.examples import Examples
from harlab.models.families import initial_layers
from harlab.models.recipe import FAMILIES, Recipe
from harlab.models.schedule import CHUNK, Schedule
from harlab.models.training import Fit, Trainer, standardisation


@pytest.fixture(scope="module")
def windows(made_up, tmp_path_factory):
    return load_cohort(Study.read(made_up.study(tmp_path_factory.mktemp("study")))).windows()


def examples_of(windows, margin=0):
    subject = np.unique(windows.subject, return_inverse=True)[1].astype(np.int32)
    return Examples.from_windows(windows, subject, margin=margin, shifts=5)


def weights(fitted):
    return jax.tree.leaves([fitted.network.layers, fitted.network.mean, fitted.network.scale])


@pytest.mark.parametrize(("family", "margin"), [*((family, 0) for family in FAMILIES), ("cnn", 20)])
def test_a_test_subjects_signal_and_labels_never_reach_the_weights(windows, family, margin):
    own = windows.subject == "p2"
    signal = windows.signal.copy()
    for segment in np.unique(windows.segment[own]):
        signal[windows.segments.first[segment] : windows.segments.stop[segment]] *= -7
    changed = replace(
        windows,
        signal=signal,
        label=np.where(own, 3, windows.label).astype(np.int32),
        classes=(*windows.classes, "new"),
        recordings=tuple(
            replace(one, reference=replace(one.reference, label=one.reference.label * 0 + 3))
            if one.subject == "p2"
            else one
            for one in windows.recordings
        ),
    )
    recipe = Recipe(family=family, epochs=80)
    fits = [Fit((0, 2, 3), 1)]
    (before,), (after,) = (Trainer(examples_of(w, margin), recipe).fit(fits) for w in (windows, changed))
    assert before.rehearsal is not None
    for one, other in zip(weights(before), weights(after), strict=True):
        np.testing.assert_array_equal(one, other)
    unseen = examples_of(windows, margin).spans(np.flatnonzero(own))
    assert (before.network(unseen).argmax(axis=1) == windows.label[own]).mean() > 0.85


@pytest.mark.parametrize("family", ["mlp", "cnn-lstm"])
def test_fits_trained_together_equal_those_trained_alone(windows, family):
    trainer = Trainer(examples_of(windows), Recipe(family=family, epochs=60, learning_rate=0.002))
    fits, sample = [Fit((0, 1, 2), 1), Fit((1,), 2), Fit((1, 2, 3), 3)], windows.to_array()[::5]
    for fit, together in zip(fits, trainer.fit(fits), strict=True):
        np.testing.assert_allclose(together.network(sample), trainer.fit([fit])[0].network(sample), atol=5e-3)
    assert trainer.bytes_per_fit() > sum(array.nbytes for array in weights(together))


def test_divergence_names_the_learning_rate(windows):
    with pytest.raises(TrainingError, match="Lower learning_rate"):
        Trainer(examples_of(windows), Recipe(family="mlp", learning_rate=1e3)).fit([Fit((0, 1), 0)])


def test_a_constant_channel_does_no_harm(windows):
    dead = replace(windows, signal=windows.signal * np.float32([1, 1, 1, 0, 0, 0]))
    (fitted,) = Trainer(examples_of(dead), Recipe(family="mlp", epochs=60)).fit([Fit((0, 1), 0)])
    assert (fitted.network(dead.to_array()).argmax(axis=1) == dead.label).mean() > 0.85


def test_shifted_windows_take_the_label_of_most_of_their_samples(windows, made_up):
    examples, truth = examples_of(windows), made_up.recording([0, 1, 1])["label"]
    assert examples.shifted.sum() > 3 * len(windows)
    assert (examples.start + examples.length <= examples.stop).all()
    for at in np.flatnonzero(examples.first == 0):
        counts = truth[examples.start[at] : examples.start[at] + examples.length].value_counts()
        assert counts[windows.classes[examples.label[at]]] == counts.max()


def test_calibration_subjects_are_unseen_until_they_have_served(windows):
    examples, recipe = examples_of(windows), Recipe(family="mlp", epochs=200)
    source, rows = Trainer(examples, recipe)._source, np.arange(len(examples.start))
    schedule = Schedule(examples, recipe, rows, np.random.default_rng(0), far=0.2)
    assert 0 < schedule.held_steps < schedule.steps
    for done in range(0, schedule.steps, CHUNK):
        batches = schedule.batches(done, source)
        drawn = batches.start % len(rows)
        assert 0.15 < (batches.start >= len(rows)).mean() < 0.25
        assert (schedule.classes[batches.label] == examples.label[drawn]).all()
        seen = np.isin(examples.subject[drawn], schedule.held_subjects)
        assert seen.any() == (done >= schedule.held_steps)


@pytest.mark.parametrize("family", ["mlp", "cnn"])
def test_a_model_of_few_people_knows_a_device_that_is_worn_sideways(windows, family):
    examples = examples_of(windows)
    (fitted,) = Trainer(examples, Recipe(family=family)).fit([Fit((0, 1), 0)])
    rows = np.flatnonzero(examples.subject == 2)
    sideways = examples.spans(rows)[:, [1, 2, 0, 4, 5, 3]]
    assert (fitted.network(sideways).argmax(axis=1) == examples.label[rows]).mean() > 0.85


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(scale=2, size=(4000, 4))
    label = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    overconfident = np.asarray(jax.nn.softmax(3 * logits))
    assert temperature(overconfident, label, subjects=1000) == pytest.approx(3, rel=0.1)
    assert 1 < temperature(overconfident, label, subjects=1) < 2


@given(family=st.sampled_from(FAMILIES[1:]), time=st.integers(1, 500), width=st.integers(1, 60))
def test_default_layers_suit_any_window(family, time, width):
    layers = initial_layers(
        Recipe(family=family), time=time, width=width, classes=7, rng=np.random.default_rng(0)
    )
    x = jax.ShapeDtypeStruct((2, time, width), np.float32)
    for layer in layers:
        x = jax.eval_shape(layer, x)
    assert x.shape == (2, 7)


@given(size=st.integers(8, 30), margin=st.integers(0, 7), data=st.data())
def test_context_mirrors_the_signal_at_a_segments_ends(size, margin, data):
    start = data.draw(st.integers(0, size - 4))
    rows = rows_seen(
        np.array([100 + start]), np.array([100]), np.array([100 + size]), length=4, margin=margin
    )
    padded = np.pad(100 + np.arange(size), margin, mode="reflect")
    np.testing.assert_array_equal(rows[0], padded[start : start + 4 + 2 * margin])


def test_context_is_the_whole_stretch_that_is_seen():
    assert margin_for(2.5, rate=100, length=50) == 100
    with pytest.raises(OptionError, match="whole stretch"):
        margin_for(0.3, rate=100, length=50)


def test_a_glitch_does_not_set_the_scale():
    values = np.random.default_rng(0).normal(5, 2, (4000, 2)).astype(np.float32)
    values[[7, 8], 1] = -999, 1e6
    np.testing.assert_allclose(standardisation(values), [[5, 5], [2, 2]], atol=0.1)
