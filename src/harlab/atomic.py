"""Files that appear whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place only if the block succeeds."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    if file := next((parent for parent in path.parents if parent.is_file()), None):
        raise NotADirectoryError(f"{path} cannot be written, because {file} is a file. Choose another place.")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    except PermissionError as error:
        raise PermissionError(
            f"{path} cannot be written. Close it if it is open, or choose a folder that you may write to."
        ) from error
    finally:
        scratch.unlink(missing_ok=True)
