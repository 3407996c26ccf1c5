import re

import numpy as np

from harlab.export import export_model
from harlab.inference.smoothing import Filter
from harlab.models.signature import Smoothing


def card_of(model, folder, **options):
    return export_model(model, folder, **options).card.read_text(encoding="utf-8")


def test_the_card_gives_layout_units_rate_and_labels(model, tmp_path):
    card = card_of(model, tmp_path)
    for fact in (
        "`[1, 6, 20]`",
        "2  acc_z   m/s²",
        "3  gyro_x  rad/s",
        "**50 Hz**",
        "every 10 samples",
        "1  walk",
    ):
        assert fact in card
    assert "no delay" in card
    assert "Smoothing" not in card


def test_the_card_states_the_delay_of_context(make_model, tmp_path):
    card = card_of(make_model(signature={"margin": 15}), tmp_path)
    for fact in ("`[1, 6, 50]`", "middle 20 samples", "delay of 0.3 s"):
        assert fact in card


def test_the_cards_lines_smooth_as_harlab_does_live(make_model, tmp_path):
    rng = np.random.default_rng(0)
    transitions = rng.dirichlet([0.3] * 3, 3) * 0.1 + np.eye(3) * 0.9
    chain = Smoothing(transitions=transitions.tolist(), prior=(0.6, 0.3, 0.1), temperature=1.7)
    card = card_of(make_model(signature={"smoothing": chain}), tmp_path)
    exec(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1], app := {})
    probabilities = rng.dirichlet([0.15] * 3, 200).astype(np.float32)
    expected = app["prior"]
    for row, live in zip(probabilities, Filter(chain)(probabilities), strict=True):
        expected, smoothed = app["smooth"](expected, row)
        np.testing.assert_allclose(smoothed, live, atol=1e-5)


def test_users_text_stays_text(make_model, tmp_path):
    model = make_model(channels=("<b>",), signature={"classes": ("<b>|*", "```<b>")})
    card = card_of(model, tmp_path, name="<b>", author="me\n\n<b>")
    assert [line[:4] for line in card.splitlines() if "<b>" in line] == ["    "] * 5
