"""One-way digests of a stream's values, by which a copy is known whatever its times and formatting."""

import hashlib

import numpy as np
from numpy.typing import NDArray

KEPT = 8  # digests that each stream carries into a model file
_COMPARED = 64  # within a study
_PASSAGE = 32  # rows
_MIX = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(values: NDArray[np.float32]) -> list[str]:
    """A digest of the whole of `values` (axes, rows), then of passages chosen by their content.

    The passages are those with the lowest hashes, so a shortened copy tends to choose the same ones. Only
    lively passages count: two people's devices at rest may well give the same few values.
    """
    steps = np.rint(values * np.float32(100)).astype(np.int64)
    change = np.abs(np.diff(steps, axis=1)).max(axis=0)
    whole = [_digest(steps)] if np.count_nonzero(change) >= _PASSAGE else []
    if len(change) <= _PASSAGE:
        return whole
    hashes = np.zeros(steps.shape[1], np.uint64)
    for axis in steps.view(np.uint64):
        hashes = (hashes + axis) * _MIX
    for doubling in range(_PASSAGE.bit_length() - 1):
        hashes ^= hashes >> np.uint64(29)
        hashes = hashes[: -(1 << doubling)] * _MIX + hashes[1 << doubling :]
    lively = np.cumsum(np.concatenate([[0], change >= 3]))
    hashes = hashes[lively[_PASSAGE - 1 :] - lively[: 1 - _PASSAGE] >= _PASSAGE * 3 // 4]
    if len(hashes) > _COMPARED:
        hashes = np.partition(hashes, _COMPARED)[:_COMPARED]
    # The lowest hashes all start with zeros, so only their last bytes tell them apart.
    letters = np.sort(hashes).astype(">u8").tobytes().hex()
    return whole + list(dict.fromkeys(letters[at + 2 : at + 16] for at in range(0, len(letters), 16)))


def _digest(steps: NDArray[np.int64]) -> str:
    return hashlib.sha256(steps.astype("<i4").tobytes()).hexdigest()[:14]
