"""A table that is read in chunks, whatever holds it."""

import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harlab.errors import DataError
from harlab.tables.cells import not_a_number, parse_numbers, trimmed

File = Path | zipfile.Path
CHUNK_ROWS = 1 << 17


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive rows of some columns. An empty line is a row of NaN and null."""

    first: int  # the first row's number, as an editor or a spreadsheet shows it
    numbers: list[NDArray[np.float64]]
    texts: list[pa.Array]
    cut: bool = False  # whether an incomplete last line was left out


@dataclass(frozen=True, eq=False)
class Table(ABC):
    name: str  # for messages
    columns: tuple[str, ...]  # "1", "2" and so on where there is no header
    has_header: bool
    units: tuple[str, ...]  # a row of units below the header, or nothing
    preamble: str  # the lines above the header
    sample: tuple[list[str], ...]  # the first rows, as text

    @abstractmethod
    def chunks(self, numbers: Sequence[int], texts: Sequence[int] = ()) -> Iterator[Chunk]:
        """Read the columns at these positions, from the top. Text among the numbers is an error."""

    def _floats(self, column: pa.Array, at: int, first: int, mark: str = ".") -> NDArray[np.float64]:
        kind = column.type
        if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
            column = column if pa.types.is_float64(kind) else pc.cast(column, pa.float64(), safe=False)
            return np.asarray(column.to_numpy(zero_copy_only=False))
        column = trimmed(pc.cast(column, pa.string()))
        values, bad = parse_numbers(column, mark)
        if bad.any():
            row = int(bad.argmax())
            raise DataError(not_a_number(f"{self.name}, row {first + row}", self.columns[at], column[row]))
        return values


@dataclass(frozen=True, eq=False)
class FrameTable(Table):
    """Typed columns: a Parquet file, or a frame in memory."""

    batches: Callable[[], Iterator[pa.RecordBatch]]

    @classmethod
    def of_batches(
        cls, name: str, schema: pa.Schema, batches: Callable[[], Iterator[pa.RecordBatch]]
    ) -> "FrameTable":
        head = next(batches(), None)
        columns = [] if head is None else [column[:10].to_pandas() for column in head.columns]
        rows = tuple(
            ["" if pd.isna(cell) is True else str(cell) for cell in row] for row in zip(*columns, strict=True)
        )
        return cls(name, tuple(schema.names), True, (), "", rows, batches)

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str) -> "FrameTable":
        """A frame's columns, and its index where that is named, or holds times or fractions."""
        if frame.index.name is not None or frame.index.dtype.kind in "mMf":
            frame = frame.reset_index(names=frame.index.name or "time", allow_duplicates=True)
        arrays = [_to_arrow(frame.iloc[:, at]) for at in range(frame.shape[1])]
        table = pa.table(arrays, names=[str(column) for column in frame.columns])
        return cls.of_batches(name, table.schema, lambda: iter(table.to_batches(CHUNK_ROWS)))

    def chunks(self, numbers: Sequence[int], texts: Sequence[int] = ()) -> Iterator[Chunk]:
        first = 1
        for batch in self.batches():
            try:
                floats = [self._floats(batch.column(at), at, first) for at in numbers]
                yield Chunk(first, floats, [pc.cast(batch.column(at), pa.string()) for at in texts])
            except pa.ArrowException as error:
                raise DataError(f"{self.name}: a column holds neither numbers nor text ({error}).") from error
            first += len(batch)


def _to_arrow(column: "pd.Series[float]") -> pa.Array:
    if column.dtype.kind == "m":
        return pa.array(pd.TimedeltaIndex(column).total_seconds().to_numpy(), from_pandas=True)
    mixed = column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype)
    return pa.array(column.astype("string") if mixed else column, from_pandas=True)
