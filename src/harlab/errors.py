"""The exceptions that harlab raises. Each message names the place, the cause and the fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class HarlabError(Exception):
    """Base of every error that a user can mend. The command line prints it and exits with 2."""


class DataError(HarlabError, ValueError):
    """A recording, table or array cannot be used as it is."""


class OptionError(HarlabError, ValueError):
    """A key of a study file, or an argument, is unknown or has a value that cannot work."""


class ModelFileError(HarlabError):
    """A model file is damaged, foreign or from a newer harlab."""


class ResultFolderError(HarlabError):
    """A result folder is foreign, busy, damaged or cannot be written."""


class TrainingError(HarlabError):
    """A fit failed, for example because its loss diverged."""


class ExportError(HarlabError):
    """An exported model would not give the trained model's answers."""


class MissingExtraError(HarlabError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra ({error.name} is missing). "
            f'Install harlab again as you did, with the extra: pip install "harlab[{extra}] @ SOURCE", or in '
            f'a clone, pip install ".[{extra}]"'
        ) from error
