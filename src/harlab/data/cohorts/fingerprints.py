"""One-way digests of a stream's values, by which a copy is known whatever its times and formatting."""

import hashlib

import numpy as np
from numpy.typing import NDArray

KEPT = 16  # digests that each stream carries into a model file
_COMPARED = 64  # within a study
_PASSAGE = 32  # rows
# Steps to a unit, each with the change in steps that counts as lively. The coarse ones outlast rounding, and
# the fine ones serve where there is little motion.
_COARSE, _FINE = (20, 2), (100, 3)
_MIX = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(values: NDArray[np.float32]) -> list[str]:
    """A digest of the whole of `values` (axes, rows), then of passages chosen by their content.

    The passages are those with the lowest hashes, so a shortened copy tends to choose the same ones. Only
    lively passages count: two people's devices at rest may well give the same few values.
    """
    steps = _in_steps(values, _FINE[0])
    moves = np.count_nonzero((steps[:, 1:] != steps[:, :-1]).any(axis=0))
    whole = [hashlib.sha256(steps.astype("<i4").tobytes()).hexdigest()[:14]] if moves >= _PASSAGE else []
    passages = _passages(values, *_COARSE)
    if len(passages) < _COMPARED:
        passages += _passages(values, *_FINE)
    return list(dict.fromkeys(whole + passages))


def _in_steps(values: NDArray[np.float32], per_unit: int) -> NDArray[np.int64]:
    return np.asarray(np.rint(values * np.float32(per_unit)), np.int64)


def _passages(values: NDArray[np.float32], per_unit: int, least: int) -> list[str]:
    steps = _in_steps(values, per_unit)
    change = np.abs(steps[:, 1:] - steps[:, :-1]).max(axis=0)
    if len(change) <= _PASSAGE:
        return []
    hashes = np.zeros(steps.shape[1], np.uint64)
    for axis in steps.view(np.uint64):
        hashes = (hashes + axis) * _MIX
    for doubling in range(_PASSAGE.bit_length() - 1):
        hashes ^= hashes >> np.uint64(29)
        hashes = hashes[: -(1 << doubling)] * _MIX + hashes[1 << doubling :]
    lively = np.cumsum(np.concatenate([[0], change >= least]))
    hashes = hashes[lively[_PASSAGE - 1 :] - lively[: 1 - _PASSAGE] >= _PASSAGE * 3 // 4]
    if len(hashes) > _COMPARED:
        hashes = np.partition(hashes, _COMPARED)[:_COMPARED]
    # The lowest hashes all start with zeros, so only their last bytes tell them apart.
    letters = np.sort(hashes).astype(">u8").tobytes().hex()
    return [letters[at + 2 : at + 16] for at in range(0, len(letters), 16)]
