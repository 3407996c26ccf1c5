"""Open a file as a table, by its kind."""

import csv
import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harlab.errors import DataError
from harlab.tables.cells import decimal_mark, fold, not_a_number, parse_numbers, trimmed
from harlab.tables.table import CHUNK_ROWS, File, FrameTable, Table
from harlab.tables.text import TextTable

_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
MAX_SHEET_BYTES = 1 << 30  # unpacked


def open_table(file: File, *, name: str | None = None) -> Table:
    """Look at the top of a file. Its rows are read when `Table.chunks` asks for them."""
    name = name or str(file)
    suffix = file.suffix.lower()
    if suffix in _PARQUET:
        return _parquet(file, name)
    if suffix in _SHEETS:
        text = _sheet_as_text(file, name)
        return TextTable.open(name, lambda: io.BytesIO(text))
    return TextTable.open(name, lambda: _opened(file, name))


def read_table(path: str | os.PathLike[str] | File, *, as_text: bool = False) -> pd.DataFrame:
    """Read CSV, TSV or other delimited text (also gzipped), Parquet, or a spreadsheet's first sheet.

    Title rows, a row of units and empty rows are passed over. A column is numeric if every cell is a
    number or missing. Identifiers such as 007 stay text, as does everything with `as_text`. A table
    with no header gets the column names "1", "2" and so on.

    The index holds each row's number in the file, and `attrs["source"]` the file's name, for messages.
    """
    table = open_table(path if isinstance(path, zipfile.Path) else Path(path))
    if isinstance(table, TextTable):
        frame = _text_frame(table, as_text)
    else:
        batches = list(cast(FrameTable, table).batches())
        frame = pd.DataFrame(columns=table.columns)
        if batches:
            frame = pa.Table.from_batches(batches).to_pandas(ignore_metadata=True)
        frame.index += 1
    frame.attrs.update(source=table.name, has_header=table.has_header)
    return frame


def _text_frame(table: TextTable, as_text: bool) -> pd.DataFrame:
    layout, first = table.layout, table.layout.skip + 1
    cells, cut = table.parse(table.body(), dict.fromkeys(range(layout.width), pa.string()), first)
    if cut:
        raise DataError(f"{table.name}: the last line is cut short. Complete it or delete it.")
    columns = [pc.utf8_normalize(trimmed(column), "NFC") for column in cells.values()]
    filled = np.any([column.is_valid().to_numpy(zero_copy_only=False) for column in columns], axis=0)
    columns = [column.filter(filled) for column in columns]
    rows = first + np.flatnonzero(filled)
    _refuse_summary(table, columns, rows)
    kept = [at for at, column in enumerate(columns) if table.columns[at] or column.null_count < len(column)]
    frame = pd.DataFrame({at: _typed(columns[at], table, at, as_text) for at in kept})
    return frame.set_axis([table.columns[at] for at in kept], axis=1).set_axis(rows)


def _typed(column: pa.Array, table: TextTable, at: int, as_text: bool) -> "pd.Series[float]":
    def holds(pattern: str) -> bool:
        return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())

    mark = decimal_mark(column, table.layout.separator, table.layout.decimal)
    values, bad = parse_numbers(column, mark)
    if as_text or bad.any() or holds(r"^(0[0-9]+|[0-9]{20,})$"):
        if mark == ",":
            column = _with_points(column, bad, table, at)
        return cast("pd.Series[float]", column.to_pandas())
    if len(column) and not column.null_count and not holds(r"[^-0-9]|^9[0-9]{18}"):
        return pd.Series(pc.cast(column, pa.int64()).to_numpy())
    return pd.Series(values)


def _with_points(column: pa.Array, bad: NDArray[np.bool_], table: Table, at: int) -> pa.Array:
    """Mend the decimal commas of a column that stays text, so that `numbers` finds the cell at fault."""
    doubtful = column.filter(pc.and_(pa.array(bad), pc.match_substring_regex(column, r"^-?\d{1,3}\.\d{3}$")))
    if len(doubtful):
        raise DataError(not_a_number(table.name, table.columns[at], doubtful[0]))
    return pc.replace_substring_regex(column, r"^([-+−]?\d*),(\d+(?:[eE][-+]?\d+)?)$", r"\1.\2")


def _refuse_summary(table: Table, columns: list[pa.Array], rows: NDArray[np.intp]) -> None:
    """A row of totals would pass for one more subject."""
    for column in columns[:1] if len(rows) > 2 else []:
        last = column[-1].as_py()
        if fold(last).rstrip(":") in _SUMMARIES and pc.index(column, last).as_py() == len(column) - 1:
            raise DataError(
                f"{table.name}, row {rows[-1]}: {last!r} looks like a summary of the rows above. Delete it."
            )


@contextmanager
def _opened(file: File, name: str) -> Iterator[IO[bytes]]:
    if not file.is_file():
        raise DataError(f"{name} is {'a folder' if file.is_dir() else 'missing'}. Give the path of a file.")
    try:
        with file.open("rb") as raw:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if file.suffix.lower() == ".gz" else raw
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, pa.ArrowException) as error:
        raise DataError(f"{name} is damaged or cut short ({error}). Copy or export it again.") from error


def _parquet(file: File, name: str) -> FrameTable:
    from pyarrow.parquet import ParquetFile

    def batches() -> Iterator[pa.RecordBatch]:
        with _opened(file, name) as raw:
            yield from ParquetFile(raw, pre_buffer=False).iter_batches(CHUNK_ROWS)

    with _opened(file, name) as raw:
        schema = ParquetFile(raw).schema_arrow
    return FrameTable.of_batches(name, schema, batches)


def _sheet_as_text(file: File, name: str) -> bytes:
    """The first sheet that holds anything, so that it meets the same rules as a CSV file."""
    from python_calamine import CalamineError, CalamineWorkbook

    with _opened(file, name) as raw:
        if (
            zipfile.is_zipfile(raw)
            and sum(part.file_size for part in zipfile.ZipFile(raw).filelist) > MAX_SHEET_BYTES
        ):
            raise DataError(f"{name} unpacks to over {MAX_SHEET_BYTES >> 30} GB. Save it as CSV.")
        raw.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(raw)
            sheets = [
                book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)
                for sheet in book.sheet_names
            ]
        except CalamineError as error:
            raise DataError(f"{name} is no readable spreadsheet ({error}). Save it as CSV.") from error
    first, *others = [rows for rows in sheets if rows] or [[]]
    if any(rows[0] == first[0] for rows in others):
        raise DataError(f"{name} has several sheets with the same first row. Save the one you mean as CSV.")
    text = io.StringIO()
    csv.writer(text).writerows([_shown(cell) for cell in row] for row in first)
    return text.getvalue().encode()


def _shown(cell: object) -> object:
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63 else cell
