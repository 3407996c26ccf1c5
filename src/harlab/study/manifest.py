"""What a result folder says of its study."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Literal

import numpy as np
from pydantic import JsonValue

from harlab.data import UNLABELLED, Audit, Cohort, Strict, Windows
from harlab.errors import OptionError
from harlab.study.spec import Evaluation
from harlab.tables import fold

_LIBRARIES = ("harlab", "jax", "equinox", "optax", "numpy", "scipy", "pandas", "scikit-learn")


class Manifest(Strict):
    kind: Literal[
        "run", "evaluate"
    ]  # a comparison by cross-validation, or one finished model on a new cohort
    evaluation: Evaluation
    models: dict[str, dict[str, JsonValue]]  # each model's options with their defaults, and its search
    sources: tuple[str, ...]
    subjects: tuple[str, ...]
    classes: tuple[str, ...]
    spans: dict[str, tuple[str, str]]
    groups: dict[str, dict[str, str]]  # column -> subject -> value
    single_activity: float  # the share of recordings with one class, on which smoothing flatters a score
    audit: Audit
    versions: dict[str, str]

    @classmethod
    def of(cls, cohort: Cohort, *, spans: Mapping[str, tuple[str, str]], **given: object) -> "Manifest":
        groups = {str(name): column.dropna().astype(str).to_dict() for name, column in cohort.groups.items()}
        found = {
            "sources": cohort.sources,
            "classes": cohort.classes,
            "spans": spans_among(spans, cohort.classes),
            "groups": groups,
            "single_activity": _single_activity(cohort.windows()),
            "audit": cohort.audit,
            "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
        }
        return cls.model_validate(found | given)


def spans_among(spans: Mapping[str, tuple[str, str]], classes: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """The spans with their ends spelt as the classes are."""
    known = {fold(name): name for name in classes}
    for name, ends in spans.items():
        for end in ends:
            if fold(end) not in known:
                raise OptionError(
                    f"measures.spans.{name} names {end!r}. The classes are {', '.join(classes)}."
                )
    return {name: (known[fold(first)], known[fold(last)]) for name, (first, last) in spans.items()}


def _single_activity(windows: Windows) -> float:
    known = windows.label != UNLABELLED
    pairs = np.unique(windows.recording[known].astype(np.int64) * len(windows.classes) + windows.label[known])
    return float(np.mean(np.unique(pairs // len(windows.classes), return_counts=True)[1] == 1))
