"""Writes an export and its card, once it has given the trained model's answers."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from harlab.atomic import replacing
from harlab.errors import OptionError, needs_extra
from harlab.export.card import card_for
from harlab.export.identity import Identity
from harlab.export.lite.model import LiteModel
from harlab.export.result import Exported
from harlab.models.features import Floats

if TYPE_CHECKING:
    from harlab.models.model import Model

Format = Literal["tflite", "keras"]


def export_model(
    model: "Model",
    out: str | os.PathLike[str],
    *,
    format: Format = "tflite",
    int8: bool = False,
    name: str | None = None,
    version: int | str = 1,
    author: str | None = None,
    check: ArrayLike | None = None,
) -> Exported:
    """Write the model and its card into the folder `out`.

    The export takes raw samples in SI units, shaped (1, channels, span). It is first run against the model on
    the windows of `check`, shaped (windows, channels, span), or else on made-up ones. If they disagree,
    `ExportError` is raised and nothing is written. `name` defaults to the source and model of the study.
    """
    from harlab.export.checking import compare, windows_to_check

    if format not in _WRITERS:
        raise OptionError(f"There is no export format {format!r}. Choose {' or '.join(_WRITERS)}.")
    if int8 and format != "tflite":
        raise OptionError("Only the tflite format has int8 weights. Leave out int8, or choose tflite.")
    windows = windows_to_check(model, check)
    identity = Identity(
        name or f"{model.origin.source}_{model.origin.model}", str(version), author or "harlab"
    )
    path = Path(out, identity.file_name(model.recipe.family, format, int8=int8))
    card = path.with_name(f"{path.name}.md")
    try:
        with replacing(card) as card_draft, replacing(path) as draft:
            runs = _WRITERS[format](model, identity, int8, draft, windows)
            agreement = compare(model.network, windows, runs, int8=int8)
            exported = Exported(path, card, draft.stat().st_size, len(windows), *agreement)
            text = card_for(model, identity, exported, int8=int8, made_up=check is None)
            card_draft.write_text(text, encoding="utf-8")
    except OSError as error:
        raise OptionError(
            f"{path} cannot be written ({error.strerror}). Choose another folder or name."
        ) from error
    return exported


def _tflite(model: "Model", identity: Identity, int8: bool, path: Path, windows: Floats) -> list[Floats]:
    with needs_extra("lite", "Exporting to TensorFlow Lite"):
        from harlab.export.lite.writing import to_tflite

    path.write_bytes(to_tflite(model, identity, int8=int8))
    return [LiteModel.read(path, xnnpack=xnnpack)(windows) for xnnpack in (True, False)]  # apps use either


def _keras(model: "Model", identity: Identity, int8: bool, path: Path, windows: Floats) -> list[Floats]:
    from harlab.export.keras_graph import keras, to_keras

    with keras.device("cpu:0"):  # a GPU rounds its products
        to_keras(model).save(path)
        return [keras.models.load_model(path, safe_mode=True).predict(windows, batch_size=256, verbose=0)]


# Each writes the file, opens it as a user would, and gives its answers for the windows.
_WRITERS: dict[Format, Callable[["Model", Identity, bool, Path, Floats], list[Floats]]] = {
    "tflite": _tflite,
    "keras": _keras,
}
