"""Whether an export gives the trained model's answers."""

from collections.abc import Sequence
from dataclasses import replace

import jax
import numpy as np
from numpy.typing import ArrayLike

from harlab.errors import DataError, ExportError
from harlab.export.made_up import made_up_windows
from harlab.export.rounding import to_int8
from harlab.models.features import Floats
from harlab.models.model import Model
from harlab.models.network import Network

TOLERANCE = 1e-4
# Rounded weights may tip a near tie. They may change only this share of the labels that lead by this much.
CLEAR_LEAD, MOST_CHANGED = 0.1, 0.01


def windows_to_check(model: Model, given: ArrayLike | None) -> Floats:
    """The user's windows, or made-up ones."""
    if given is None:
        return made_up_windows(model.signature, model.network.mean, model.network.scale)
    windows = np.asarray(given, dtype=np.float32)
    channels, span = len(model.signature.channels), model.signature.span
    if windows.shape[1:] != (channels, span) or not len(windows):
        raise DataError(
            f"The check needs at least one window, shaped (windows, {channels}, {span}), not {windows.shape}."
        )
    if not np.isfinite(windows).all():
        raise DataError("The windows to check hold missing or infinite values. Leave those windows out.")
    return windows


def compare(network: Network, windows: Floats, runs: Sequence[Floats], *, int8: bool) -> tuple[float, float]:
    """The largest difference in probability and the share of equal labels, in the worst of an export's runs.

    An int8 export is held to the same tolerance as any, against the network with its weights rounded alike.
    That tells a faulty file from the cost of rounding, which has its own limit.
    """
    trained, exported = network(windows), np.stack(runs)
    fault = np.abs(exported - (_rounded(network)(windows) if int8 else trained)).max()
    if not fault <= TOLERANCE:
        raise ExportError(
            f"The export's probabilities differ from the model's by up to {fault:.2g} on {len(windows)} "
            f"windows, where {TOLERANCE:g} is allowed, so nothing was written. If a channel barely varies "
            "for its size, rounding can cause this: train without it. Otherwise the fault is harlab's."
        )
    equal = exported.argmax(axis=2) == trained.argmax(axis=1)
    ranked = np.sort(np.pad(trained, ((0, 0), (1, 0))))
    clear = ranked[:, -1] - ranked[:, -2] > CLEAR_LEAD
    if (changed := (clear & ~equal.all(axis=0)).sum()) > MOST_CHANGED * clear.sum():
        raise ExportError(
            f"Int8 weights change {changed} of the {clear.sum()} labels that the model gives clearly, so "
            "nothing was written. Export it without int8."
        )
    return float(np.abs(exported - trained).max()), float(equal.mean(axis=1).min())


def _rounded(network: Network) -> Network:
    layers = jax.tree.map(lambda a: np.multiply(*to_int8(a)) if a.ndim > 1 else a, network.layers)
    return replace(network, layers=layers)
