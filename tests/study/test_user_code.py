import importlib
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harlab.errors import OptionError, TrainingError
from harlab.study import own_models
from harlab.study.choices import Builder, Estimator
from harlab.study.user_code import UserCode


@pytest.fixture
def importable(tmp_path, monkeypatch):
    """Writes modules of the package `lab`, which Python can import and the study's folder does not hold."""
    (tmp_path / "lab").mkdir()
    monkeypatch.syspath_prepend(tmp_path)

    def write(**modules):
        for name, text in modules.items():
            (tmp_path / "lab" / f"{name}.py").write_text(text)
        importlib.invalidate_caches()

    yield write
    forget_lab()


def forget_lab():
    for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
        del sys.modules[name]


def test_no_two_fits_share_what_a_file_made():
    text = b"import dataclasses, time\ntime.sleep(0.05)\n@dataclasses.dataclass\nclass A: x: 'int'\nSEEN = []"
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(UserCode.load, [UserCode("own:SEEN", text)] * 2)
    assert one == other == []
    assert one is not other


def test_no_two_fits_share_a_step_from_another_module(importable):
    importable(__init__="from sklearn.naive_bayes import GaussianNB\nSTEP = GaussianNB()")
    text = b"import lab, sklearn.pipeline as p\ndef make(): return p.make_pipeline(lab.STEP)"
    choice = Estimator(estimator="own:make", options={})
    one, other = (own_models.make_estimator(choice, UserCode("own:make", text)) for _ in range(2))
    assert one[0] is not other[0]


def test_keras_weights_that_an_earlier_fit_trained_are_refused(importable):
    importable(
        __init__="import keras\nNET = keras.Sequential([keras.layers.Dense(2)])\ndef net(*_): return NET"
    )
    choice, code = Builder(builder="lab:net", epochs=1, options={}), UserCode("lab:net", None)
    fit = choice, code, np.eye(4, dtype=np.float32), np.arange(4) % 2, 0
    own_models.fit_keras(*fit)
    with pytest.raises(TrainingError, match="earlier fit"):
        own_models.fit_keras(*fit)


@pytest.mark.parametrize(
    "code", [UserCode("lab:Net", None), UserCode("own:f", b"def f():\n    from lab import Net")]
)
def test_the_version_follows_every_module_that_is_imported(importable, code):
    importable(__init__="from .nets import Net", nets="from . import sizes\nNet = 1", sizes="WIDE = 1")
    before = code.version()
    assert code.version() == before
    importable(sizes="WIDE = 22")
    forget_lab()
    assert code.version() != before


def test_the_version_follows_the_libraries(monkeypatch):
    code = UserCode("own:f", b"from sklearn.svm import SVC")
    before = code.version()
    monkeypatch.setattr("harlab.study.user_code.version", lambda name: "99")
    assert code.version() != before


def test_code_typed_into_a_notebook_never_has_the_same_version(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", types.ModuleType("__main__"))
    assert UserCode("__main__:Net", None).version() != UserCode("__main__:Net", None).version()


def test_a_module_that_was_edited_but_not_reloaded_is_refused(importable):
    importable(__init__="Net = 1")
    code = UserCode("lab:Net", None)
    code.load()
    before = code.version()
    importable(__init__="Net = 22")
    with pytest.raises(OptionError, match="Reload"):
        code.version()
    importlib.reload(sys.modules["lab"])
    assert code.version() != before
