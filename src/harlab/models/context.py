"""The signal that a model sees for a window: the window and a margin on each side."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harlab.errors import OptionError

LONGEST_SPAN = 20_000


def margin_for(context: float | None, *, rate: float, length: int) -> int:
    """Samples on each side of a window, so that the model sees `context` seconds in all."""
    if context is None:
        return 0
    if not length - 1 < context * rate <= LONGEST_SPAN:
        raise OptionError(
            f"context = {context:g} is the whole stretch that a model sees, with the window in its middle. "
            f"It must be from the window's {length / rate:g} s to {LONGEST_SPAN / rate:g} s."
        )
    return max(0, round((context * rate - length) / 2))


def rows_seen(start: Any, first: Any, stop: Any, *, length: int, margin: int) -> Any:
    """Rows of the signal, (windows, length + 2 * margin), from NumPy or JAX arrays.

    Past the ends `first` and `stop` of a window's segment, the signal is mirrored.
    """
    rows = start[:, None] + np.arange(-margin, length + margin, dtype=np.int32)
    if not margin:
        return rows
    first, last = first[:, None], stop[:, None] - 1
    rows = first + abs(rows - first)
    return (last - abs(last - rows)).clip(first, last)


def spans(
    signal: NDArray[np.float32], start: Any, first: Any, stop: Any, *, length: int, margin: int
) -> NDArray[np.float32]:
    """What a model sees of each window, shaped (windows, channels, length + 2 * margin)."""
    rows: NDArray[np.int64] = rows_seen(start, first, stop, length=length, margin=margin)
    return signal.take(rows, axis=0).transpose(0, 2, 1)
