"""Human activity recognition from phone and wearable sensors.

Names load on first use, so that `import harlab` costs nothing and `harlab.stats` never imports JAX.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harlab import stats
    from harlab.api.models import evaluate, export_model, predict, train
    from harlab.api.studies import demo, dry_run, load_cohort, run, write_report
    from harlab.data import ReadOptions, inspect_recording, write_study
    from harlab.errors import HarlabError
    from harlab.export import LiteModel
    from harlab.inference.recogniser import load
    from harlab.models.estimators import CNNClassifier, CNNLSTMClassifier, LSTMClassifier, MLPClassifier
    from harlab.models.features import features
    from harlab.study import Results, Study

__all__ = [
    "CNNClassifier",
    "CNNLSTMClassifier",
    "HarlabError",
    "LSTMClassifier",
    "LiteModel",
    "MLPClassifier",
    "ReadOptions",
    "Results",
    "Study",
    "demo",
    "dry_run",
    "evaluate",
    "export_model",
    "features",
    "inspect_recording",
    "load",
    "load_cohort",
    "predict",
    "run",
    "stats",
    "train",
    "write_report",
    "write_study",
]

_HOMES = {
    "api.models": ("evaluate", "export_model", "predict", "train"),
    "api.studies": ("demo", "dry_run", "load_cohort", "run", "write_report"),
    "data": ("ReadOptions", "inspect_recording", "write_study"),
    "errors": ("HarlabError",),
    "export": ("LiteModel",),
    "inference.recogniser": ("load",),
    "models.estimators": ("CNNClassifier", "CNNLSTMClassifier", "LSTMClassifier", "MLPClassifier"),
    "models.features": ("features",),
    "study": ("Results", "Study"),
}


def __getattr__(name: str) -> object:
    if name in ("data", "errors", "report", "stats"):
        return import_module(f"harlab.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("harlab")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"harlab.{home}"), name)
    raise AttributeError(f"module 'harlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
