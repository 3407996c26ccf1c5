"""Class names, and labels as step functions of time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from harlab.data.limits import MAX_CLASSES
from harlab.data.plan import LabelsTable
from harlab.data.reading.pattern import natural
from harlab.data.windows import UNLABELLED
from harlab.errors import OptionError
from harlab.tables import MISSING, fold

Codes = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Steps:
    """`code[i]` holds from `edges[i - 1]` to `edges[i]`; the first and last hold for ever."""

    edges: NDArray[np.float64]
    code: Codes

    @classmethod
    def of_samples(cls, time: NDArray[np.float64], code: Codes) -> "Steps":
        changes = np.flatnonzero(code[1:] != code[:-1]) + 1
        return cls(time[changes], code[np.append(0, changes)])

    @classmethod
    def of_intervals(
        cls, start: NDArray[np.float64], end: NDArray[np.float64], code: Codes, blank: int
    ) -> tuple["Steps", float]:
        """Also gives the length over which different labels overlap. That is left unlabelled."""
        edges = np.unique(np.concatenate([start, end]))
        result = np.full(len(edges) + 1, blank, np.int32)
        claims = np.zeros(len(edges) + 1, np.int32)
        for label in np.unique(code):
            own = code == label
            begun = np.searchsorted(np.sort(start[own]), edges, "right")
            covered = np.append(False, begun > np.searchsorted(np.sort(end[own]), edges, "right"))
            result[covered] = label
            claims += covered
        result[claims > 1] = UNLABELLED
        return cls(edges, result), float(np.diff(edges)[claims[1:-1] > 1].sum())

    def at(self, time: NDArray[np.float64] | NDArray[np.int32]) -> Codes:
        return self.code[np.searchsorted(self.edges, time, "right")]


class Classes:
    """Gives each spelling of a label its class, after `rename`, `ignore` and `unlabelled`."""

    def __init__(self, spellings: Iterable[str], plan: LabelsTable) -> None:
        seen = {_key(text): _tidy(text) for text in sorted(set(spellings), reverse=True)}
        rename = {_key(old): _tidy(new) for old, new in plan.rename.items()}
        ignored = set(map(_key, plan.ignore))
        named = {
            key: rename.get(key, text) or _tidy(plan.unlabelled or "")
            for key, text in ({"": ""} | seen).items()
        }
        known = seen.keys() | set(map(_key, rename.values()))
        self.unused = [text for text in (*plan.rename, *plan.ignore) if _key(text) not in known]
        kept = {key: name for key, name in named.items() if name and not {key, _key(name)} & ignored}
        spelt = {_key(name): name for name in (*kept.values(), *rename.values())}
        self.names = sorted({spelt[_key(name)] for name in kept.values()}, key=natural)
        if len(self.names) > MAX_CLASSES:
            raise OptionError(
                f"The labels have {len(self.names)} different values, such as {self.names[0]!r}; "
                f"the limit is {MAX_CLASSES}. Name the right column with data.label."
            )
        self._codes = {key: self.names.index(spelt[_key(name)]) for key, name in kept.items()}

    def codes(self, spellings: Iterable[str]) -> Codes:
        return np.array([self._codes.get(_key(text), UNLABELLED) for text in spellings], np.int32)


def _tidy(text: str) -> str:
    text = " ".join(text.replace("\0", "").split())
    if text.lower() in MISSING - {"null"}:  # Some data sets call their class of other activities "null".
        return ""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    return fold(_tidy(text)).removesuffix(".")


def window_labels(samples: Codes, starts: NDArray[np.int64], length: int) -> Codes:
    """The label of most of each window's samples, over all devices. The middle sample breaks a tie."""
    present = np.flatnonzero(np.bincount(samples.ravel() + 1)).astype(np.int32) - 1
    votes = 0.5 * (samples[0, starts + length // 2] == present[:, None])
    for codes in samples:
        # Counted by runs of one label, which are far fewer than samples.
        edges = np.concatenate([[True], codes[1:] != codes[:-1], [True]]).nonzero()[0]
        held = (codes[edges[:-1]] == present[:, None]) * (edges[1:] - edges[:-1])
        before = held.cumsum(axis=1) - held
        for row, sign in ((starts, -1), (starts + length, 1)):
            run = edges[:-1].searchsorted(row, "right") - 1
            votes += sign * (before[:, run] + (held[:, run] > 0) * (row - edges[run]))
    return np.asarray(present[votes.argmax(axis=0)])
