"""Decoding windows as a sequence: a hidden Markov chain whose evidence is the model's probabilities."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from harlab.data import UNLABELLED
from harlab.models.compiling import compiled
from harlab.models.features import Floats
from harlab.models.signature import Smoothing

# The chance, per window, of a change to any class at all. Without it, a chain learnt from recordings of one
# activity each could never leave the first activity.
_SURPRISE = 1e-3
# A recording may begin or end in any activity. Against the ends that were seen, that keeps this share of the
# weight, and counts as this many more recordings.
_ANY_END, _PRIOR_ENDS = 0.05, 5
_LEAST_PROBABILITY = 1e-4  # no single window rules a class out
_BATCHES = (8, 2048)


def learn_smoothing(label: NDArray[np.int32], segment: NDArray[np.int32], classes: int) -> Smoothing:
    """The chain of training windows in their order of time, with `segment` telling which are neighbours."""
    known = label != UNLABELLED
    follows = known[:-1] & known[1:] & (segment[:-1] == segment[1:])
    counts = np.eye(classes)
    np.add.at(counts, (label[:-1][follows], label[1:][follows]), 1)
    transitions = (1 - _SURPRISE) * counts / counts.sum(axis=1, keepdims=True) + _SURPRISE / classes
    seen = np.bincount(label[known], minlength=classes)
    # A class that was never seen keeps its probability near zero, so its prior must not lift it.
    prior = np.where(seen, seen / seen.sum(), 1)
    opens, ends = _opens(segment), []
    for edge in (opens, np.roll(opens, -1)):
        found = np.bincount(label[edge & known], minlength=classes) + _PRIOR_ENDS * seen / seen.sum()
        ends.append((_ANY_END + (1 - _ANY_END) * found / found.sum() / prior).tolist())
    return Smoothing(transitions=transitions.tolist(), prior=prior.tolist(), opening=ends[0], closing=ends[1])


def smooth(probabilities: Floats, segment: NDArray[np.integer], chain: Smoothing) -> Floats:
    """Each window's probabilities given all the windows of its segment (forward-backward)."""
    transitions, prior = np.array(chain.transitions, np.float32), np.array(chain.prior, np.float32)
    evidence = _evidence(probabilities, prior)
    opens = _opens(segment)
    evidence[opens] *= np.array(chain.opening or 1, np.float32)
    evidence[np.roll(opens, -1)] *= np.array(chain.closing or 1, np.float32)
    level = np.ones_like(prior)
    posterior = _expected(prior, evidence, opens, transitions, prior)[0] * evidence
    posterior *= _expected(level, evidence[::-1], np.roll(opens, -1)[::-1], transitions.T, level)[0][::-1]
    return _reported(posterior, chain)


class Filter:
    """The same chain in live use, where only earlier windows are known."""

    def __init__(self, chain: Smoothing) -> None:
        self._chain = chain
        self._transitions = np.array(chain.transitions, np.float32)
        self._belief = self._prior = np.array(chain.prior, np.float32)

    def __call__(self, probabilities: Floats) -> Floats:
        evidence = _evidence(probabilities, self._prior)
        opens = np.zeros(len(evidence), np.bool_)
        expected, self._belief = _expected(self._belief, evidence, opens, self._transitions, self._prior)
        return _reported(expected * evidence, self._chain)


def _opens(segment: NDArray[np.integer]) -> NDArray[np.bool_]:
    return np.asarray(np.diff(segment, prepend=-1) != 0)


def _evidence(probabilities: Floats, prior: Floats) -> Floats:
    return np.asarray(np.maximum(probabilities, _LEAST_PROBABILITY) / prior, np.float32)


def _reported(beliefs: Floats, chain: Smoothing) -> Floats:
    beliefs /= beliefs.max(axis=1, keepdims=True)
    beliefs **= np.float32(1 / chain.temperature)
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    return beliefs


def _expected(
    belief: Floats, evidence: Floats, opens: NDArray[np.bool_], transitions: Floats, fresh: Floats
) -> tuple[Floats, Floats]:
    """What the chain expects of each window before it sees that window, and of the one after the last."""
    size, count = _BATCHES[len(evidence) > _BATCHES[0]], len(evidence)
    expected = np.empty((count + 1, len(belief)), np.float32)
    expected[0] = belief
    for at in range(0, count, size):
        rows = min(size, count - at)
        seen, starts = np.ones((size, len(belief)), np.float32), np.zeros(size, np.bool_)
        seen[:rows] = evidence[at : at + rows]
        starts[: len(opens[at + 1 : at + 1 + rows])] = opens[at + 1 : at + 1 + rows]
        after = compiled(_sweep)(expected[at], seen, starts, transitions, fresh)
        expected[at + 1 : at + 1 + rows] = np.asarray(after)[:rows]
    return expected[:-1], expected[-1]


def _sweep(belief: Array, evidence: Array, next_opens: Array, transitions: Array, fresh: Array) -> Array:
    def step(before: Array, window: tuple[Array, Array]) -> tuple[Array, Array]:
        now = before * window[0]
        after = jnp.where(window[1], fresh, (now[:, None] * transitions).sum(axis=0) / now.sum())
        return after, after

    return lax.scan(step, belief, (evidence, next_opens))[1]
