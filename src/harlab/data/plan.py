"""The tables of a study file that describe its data."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, field_validator
from pydantic_core import ErrorDetails

from harlab.data.limits import MAX_RATE, MIN_RATE
from harlab.data.vocabulary import UNITS, squash_unit
from harlab.errors import OptionError

Rate = Annotated[float, Field(ge=MIN_RATE, le=MAX_RATE, strict=True)]
TimeUnit = Literal["s", "ms", "us", "ns"]


class Strict(BaseModel):
    """A table of a study file: it cannot be changed, and an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class ReadOptions(Strict):
    """What files do not say of themselves. These are the keys of `[data]` that apply to any recording."""

    rate: Rate | None = None
    recorded_rate: Rate | None = None  # of files with no time column, where it is not `rate`
    columns: tuple[str, ...] | dict[str, str] = ()
    channels: tuple[str, ...] = ()
    time: str | None = None
    time_unit: TimeUnit | None = None
    time_format: str | None = None
    label: str | None = None
    units: dict[str, str | float] = Field(default_factory=dict)
    sign: Literal["android", "ios"] | None = None

    @field_validator("units")
    @classmethod
    def _known_units(cls, units: dict[str, str | float]) -> dict[str, str | float]:
        for key, unit in units.items():
            known = UNITS.get(key.rpartition(".")[2])
            if known is None:
                raise ValueError(f"{key!r} is no sensor; use one of {', '.join(UNITS)}")
            if squash_unit(unit) not in known if isinstance(unit, str) else unit == 0:
                raise ValueError(f"{unit!r} is no unit of {key}; see the list in docs/study-data.md")
        return units


class DataTable(ReadOptions):
    files: Annotated[str, Field(min_length=1)]
    exclude: tuple[str, ...] = ()
    subject: str | None = None  # columns, for files that hold several subjects or recordings
    recording: str | None = None
    groups: str | None = None

    @property
    def options(self) -> ReadOptions:
        """The keys that a model remembers in order to read more files of the same kind."""
        return ReadOptions.model_validate(self.model_dump(include=set(ReadOptions.model_fields)))


class LabelsTable(Strict):
    files: str | None = None
    columns: tuple[str, ...] | dict[str, str] = ()
    unit: TimeUnit | Literal["samples"] | None = None
    first_sample: Literal[0, 1] = 0
    clock: bool = False
    time_format: str | None = None
    timezone: str | None = None
    tier: str | None = None
    offsets: str | None = None
    rename: dict[str, str] = Field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    unlabelled: str | None = None


class WindowsTable(Strict):
    length: Annotated[float, Field(gt=0, le=3600, strict=True)] = 2.0  # seconds
    overlap: Annotated[float, Field(ge=0, lt=1, strict=True)] = 0.5


class DataPlan(Strict):
    """Where a study's recordings are, and how they become labelled windows."""

    data: DataTable
    labels: LabelsTable = LabelsTable()
    windows: WindowsTable = WindowsTable()
    sources: dict[str, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(default_factory=dict)

    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    @property
    def folder(self) -> Path:
        """What paths are relative to: the study file's folder, or else the working directory."""
        return self._folder

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Read a study file."""
        path = Path(path)
        try:
            tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise OptionError(
                f"{path}: {error.strerror}. `harlab init FOLDER` writes a study file."
            ) from error
        except UnicodeDecodeError as error:
            raise OptionError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise OptionError(
                f"{path} is not valid TOML: {error}. Text needs straight quotes, numbers a decimal point, "
                "and paths forward slashes."
            ) from error
        return cls.from_tables(tables, folder=path.parent, name=str(path))

    @classmethod
    def from_tables(
        cls, tables: dict[str, Any], *, folder: str | os.PathLike[str] = ".", name: str = "study"
    ) -> Self:
        """Check the tables of a study file, given as a dictionary."""
        try:
            plan = cls.model_validate(tables)
        except ValidationError as error:
            faults = error.errors()
            unknown = [fault for fault in faults if fault["type"] == "extra_forbidden"]
            raise OptionError(f"{name}: {_explain((unknown or faults)[0], cls)}") from error
        plan._folder = Path(folder).absolute()
        return plan


def _explain(fault: ErrorDetails, model: type[BaseModel]) -> str:
    # Pydantic's location also names the member of a union, which is no key of the file.
    place = [
        str(part) for part in fault["loc"] if "[" not in str(part) and part not in ("str", "float", "int")
    ]
    key = ".".join(place)
    if fault["type"] == "missing":
        return f"the key {'data.files' if key == 'data' else key} is missing."
    if fault["type"] == "extra_forbidden":
        homes = _keys(model, "")
        near = [known for known, home in homes if home.split(".")[0] == (place[0] if len(place) > 1 else "")]
        close = difflib.get_close_matches(place[-1].lower(), near, n=1)
        elsewhere = [home for known, home in homes if known == place[-1] and home and known not in near]
        if elsewhere:
            return f"unknown key {key}. It belongs under [{elsewhere[0]}]."
        hint = f"Did you mean {close[0]!r}?" if close else f"Known keys: {', '.join(dict.fromkeys(near))}."
        return f"unknown key {key}. {hint}"
    problem = (
        fault["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list, in [ ]").rstrip(".")
    )
    given = "" if isinstance(fault["input"], dict) else f" = {fault['input']!r}"
    problem += "" if problem.endswith("?") else "."
    return f"{key}{given}: {problem}" if key else problem


def _keys(annotation: Any, home: str) -> list[tuple[str, str]]:
    """Every key of the tables within a type, each with the table that it belongs under."""
    if not (isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel)):
        return [pair for inner in get_args(annotation) for pair in _keys(inner, home)]
    fields = {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
    below = [pair for name, kind in fields.items() for pair in _keys(kind, f"{home}.{name}".lstrip("."))]
    return [(name, home) for name in fields] + below
