from types import SimpleNamespace

import numpy as np
import pytest

from harlab.inference.cutting import Cutter


@pytest.mark.parametrize("margin", [0, 7])
def test_waiting_for_whole_groups_gives_the_same_windows(margin):
    model = SimpleNamespace(
        channels="x", classes="ab", length=10, step=4, margin=margin, span=10 + 2 * margin
    )
    signal, sizes = np.arange(1000, dtype=np.float32)[:, None], []

    def ends(windows):
        sizes.append(len(windows))
        return windows[:, 0, [0, -1]]

    cutter = Cutter(model, ends, group=16)
    answers = [cutter.push(piece) for piece in np.array_split(signal, 23)]
    assert sizes and all(size % 16 == 0 for size in sizes)
    answers.append(cutter.push(signal[:0], last=True))
    np.testing.assert_array_equal(np.concatenate(answers), Cutter(model, ends).push(signal, last=True))
