"""What an export is called."""

import re
from dataclasses import dataclass

# ML Kit cuts a file's name at the first dot, splits it at dashes, and wants `cnn` or `mlp` second.
_ML_KIT_FAMILIES = {"lstm": "cnn-lstm"}


@dataclass(frozen=True)
class Identity:
    """The three fields of the metadata that ML Kit shows."""

    name: str
    version: str
    author: str

    def file_name(self, family: str, format: str, *, int8: bool) -> str:
        name = (_one_word(self.name) or "model") + "_int8" * int8
        family = _ML_KIT_FAMILIES.get(family, family) if format == "tflite" else family
        return f"{name}-{family}-{_one_word(self.version) or 1}.{format}"


def _one_word(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_")
