"""CSV files that appear whole, and whose text stays text in a spreadsheet."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from harlab.atomic import replacing
from harlab.tables.cells import NUMBER

_FORMULA = re.compile(rf"(?!{NUMBER}$)(?:[\t\r]|\s*[-=+@])", re.IGNORECASE)


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a frame without its index, in UTF-8, with floats that read back exactly.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    with csv_batches(path) as append:
        append(frame)


@contextmanager
def csv_batches(path: str | os.PathLike[str]) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that appends a frame as `write_csv` would. The first frame gives the header."""
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:

        def append(frame: pd.DataFrame) -> None:
            if not file.tell():
                file.write(",".join(map(_text, frame.columns)).encode() + b"\n")
            if len(frame):
                cells = [_cells(frame.iloc[:, at]) for at in range(frame.shape[1])]
                lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
                text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
                file.writelines([text[0].as_buffer(), b"\n"])

        yield append


def _cells(column: "pd.Series[float]") -> pa.Array:
    if column.dtype.kind in "fiu":
        return pc.cast(pa.array(column, from_pandas=True), pa.string())
    codes, distinct = pd.factorize(column)
    return pa.array([*map(_text, distinct), ""], pa.string()).take(np.where(codes < 0, len(distinct), codes))


def _text(cell: object) -> str:
    text = str(cell)
    if _FORMULA.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text
