"""Finds the estimator or builder that a study file names, and tells when its code has changed."""

import ast
import hashlib
import importlib
import importlib.util
import sys
import types
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, reduce
from importlib.machinery import ModuleSpec
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

from harlab.errors import OptionError

# Each of the user's own modules that has been imported, and a digest of its file when that was first seen.
_IMPORTED: dict[str, tuple[ModuleSpec | None, str]] = {}
_distributions = cache(packages_distributions)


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
        """A file beside the study file runs afresh, so that nothing in it carries one fit into the next."""
        module, _, name = self.reference.rpartition(":")
        try:
            loaded = importlib.import_module(module) if self.text is None else _run(self.text, module)
            return reduce(getattr, name.split("."), loaded)
        except Exception as error:
            raise OptionError(
                f"{self.reference!r} cannot be loaded ({type(error).__name__}: {error}). Name an installed "
                "module, or a Python file beside the study file."
            ) from error

    def version(self) -> str:
        """Changes with the code, with any of the user's modules that it imports, and with its libraries."""
        found = {"": _digest(self.text or b"")}
        waiting = [self.reference.rpartition(":")[0]] if self.text is None else list(_imports(self.text, ""))
        while waiting:
            name = waiting.pop()
            if name not in found:
                found[name], more = _inspect(name)
                waiting += [name.rpartition(".")[0], *more]
        return repr(sorted(item for item in found.items() if item[1]))


def _run(text: bytes, path: str) -> types.ModuleType:
    name = f"harlab_user_{uuid.uuid4().hex}"
    module = sys.modules[name] = types.ModuleType(name)  # dataclasses look their module up
    try:
        exec(compile(text, path, "exec"), vars(module))
    finally:
        del sys.modules[name]
    return module


def _inspect(name: str) -> tuple[str, list[str]]:
    """An installed package's version; or the digest of a module of the user's, and what that imports."""
    top = name.partition(".")[0]
    if top in sys.stdlib_module_names or top == "harlab":
        return "", []
    if (home := _file_of(top)) and {"site-packages", "dist-packages"}.intersection(home.parts):
        return " ".join(map(version, sorted(_distributions().get(top, ())))), []
    if (path := _file_of(name)) is None:
        # What was typed into a notebook has no file to compare, so its fits are never reused.
        return uuid.uuid4().hex if name == "__main__" else "", []
    text = path.read_bytes()
    if module := sys.modules.get(name):
        if name not in _IMPORTED or _IMPORTED[name][0] is not module.__spec__:
            _IMPORTED[name] = module.__spec__, _digest(text)
        if _IMPORTED[name][1] != _digest(text):
            raise OptionError(f"{path} has changed since Python imported it. Reload it, or restart Python.")
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    return _digest(text), list(_imports(text, package)) if path.suffix == ".py" else []


def _file_of(name: str) -> Path | None:
    file = getattr(sys.modules.get(name), "__file__", None)
    with suppress(ImportError, ValueError):  # `from module import thing` may name a thing that is no module
        file = file or getattr(importlib.util.find_spec(name), "origin", None)
    return Path(file) if file and Path(file).is_file() else None


def _imports(text: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()
