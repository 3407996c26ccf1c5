"""What every result can do: give a table, strict JSON and a sentence."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from html import escape
from typing import TypeAlias, cast

import numpy as np
import pandas as pd

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"
Interval: TypeAlias = tuple[float, float]

NO_INTERVAL: Interval = (math.nan, math.nan)


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(ABC):
    """Numbers are unrounded. One that the data cannot give is NaN, and `undefined` or a note says why."""

    undefined: str | None = None
    notes: tuple[str, ...] = ()

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The result as a table."""

    @abstractmethod
    def summary(self) -> str:
        """The result in words fit for a paper."""

    def to_dict(self) -> dict[str, Json]:
        """Every field as plain data. NaN becomes None, and infinities become "inf" and "-inf"."""
        return cast("dict[str, Json]", plain(self))

    def to_json(self) -> str:
        """`to_dict` as strict JSON."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def __repr__(self) -> str:
        frame = self.to_frame()
        table = [] if frame.empty else [frame.to_string(index=False, float_format=_cell, na_rep="-"), ""]
        return "\n".join([*table, self.summary(), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(index=False, float_format=_cell, na_rep="–", escape=True)
        return table + "".join(f"<p>{escape(text)}</p>" for text in (self.summary(), *self.notes))


def plain(value: object) -> Json:
    """`value` in the types that JSON has. Arrays hold the caller's own data and are left out."""
    if is_dataclass(value):
        items = ((field.name, getattr(value, field.name)) for field in fields(value))
        data = {name: plain(item) for name, item in items if not isinstance(item, np.ndarray)}
        return data | {"summary": value.summary()} if isinstance(value, Result) else data
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if value is None or isinstance(value, int | float | str) else str(value)


def _cell(value: float) -> str:
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
