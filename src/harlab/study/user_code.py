"""Finds the estimator or builder that a study file names."""

import hashlib
import importlib
import sys
import types
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from harlab.errors import OptionError


@dataclass(frozen=True)
class UserCode:
    """ "module:name". A module beside the study file travels as text, so that workers need no shared disk."""

    reference: str
    text: bytes | None

    @classmethod
    def find(cls, reference: str, folder: Path) -> "UserCode":
        module = reference.rpartition(":")[0]
        path = folder / (module if module.endswith(".py") else f"{module.replace('.', '/')}.py")
        return cls(reference, path.read_bytes() if path.is_file() else None)

    def load(self) -> Any:
        name = self.reference.rpartition(":")[2]
        try:
            return reduce(getattr, name.split("."), self._module())
        except Exception as error:
            raise OptionError(
                f"{self.reference!r} cannot be loaded ({type(error).__name__}: {error}). Name an installed "
                "module, or a Python file beside the study file."
            ) from error

    def version(self) -> str:
        """Changes when the code does: a digest of its file, and the version of its package."""
        module = self._module()
        file, package = getattr(module, "__file__", None), sys.modules.get(module.__name__.partition(".")[0])
        text = self.text if self.text is not None else Path(file).read_bytes() if file else b""
        return f"{getattr(package, '__version__', '')} {hashlib.sha256(text).hexdigest()}"

    def _module(self) -> types.ModuleType:
        path = self.reference.rpartition(":")[0]
        if self.text is None:
            return importlib.import_module(path)
        name = f"harlab_user_{hashlib.sha256(self.text).hexdigest()[:16]}"
        if name not in sys.modules:
            module = sys.modules[name] = types.ModuleType(name)
            try:
                exec(compile(self.text, path, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]
