"""Take columns from a frame by the names that people type."""

import difflib
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from harlab.errors import DataError
from harlab.tables.cells import fold, not_a_number, parse_numbers, trimmed
from harlab.tables.table import Table


def find_column(table: pd.DataFrame | Table, name: str) -> str:
    """The column's own name, whatever its case, spaces and underscores. An exact match comes first."""
    columns: list[str] = list(table.columns)
    found = [column for column in columns if column == name] or _alike(columns, name)
    if len(found) == 1:
        return found[0]
    source = table.name if isinstance(table, Table) else _source(table)
    if found:
        raise DataError(f"{source} has {len(found)} columns named {name!r}. Rename all but one.")
    close = difflib.get_close_matches(name, map(str, columns), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise DataError(
        f"{source} has no column {name!r}.{hint} Its columns: {', '.join(map(str, columns[:40]))}."
    )


def numbers(frame: pd.DataFrame, name: str) -> NDArray[np.float64]:
    """A column as floats, NaN where missing. Any other text is an error that names its row."""
    column = frame[find_column(frame, name)]
    if column.dtype.kind in "fiub":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    values, bad = parse_numbers(
        trimmed(pa.array(column.astype("string").tolist(), pa.string(), from_pandas=True))
    )
    if bad.any():
        at = int(bad.argmax())
        raise DataError(
            not_a_number(f"{_source(frame)}, row {frame.index[at]}", column.name, column.iloc[at])
        )
    return values


def texts(frame: pd.DataFrame, name: str) -> list[str]:
    """A column as trimmed text, empty where missing. Whole numbers have no decimals: 7, not 7.0."""
    column = frame[find_column(frame, name)]
    return [
        "" if missing else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
        for cell, missing in zip(column.tolist(), column.isna(), strict=True)
    ]


def _alike(columns: Iterable[str], name: str) -> list[str]:
    return [column for column in columns if fold(column).replace(" ", "") == fold(name).replace(" ", "")]


def _source(frame: pd.DataFrame) -> str:
    return str(frame.attrs.get("source", "The table"))
