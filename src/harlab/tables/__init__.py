"""The one reader of CSV, Parquet and xlsx, and the one writer of CSV."""

from harlab.tables.cells import MISSING, NUMBER, fold
from harlab.tables.columns import find_column, numbers, texts
from harlab.tables.reading import open_table, read_table
from harlab.tables.table import Chunk, File, FrameTable, Table
from harlab.tables.threads import ahead
from harlab.tables.writing import csv_batches, write_csv

__all__ = [
    "MISSING",
    "NUMBER",
    "Chunk",
    "File",
    "FrameTable",
    "Table",
    "ahead",
    "csv_batches",
    "find_column",
    "fold",
    "numbers",
    "open_table",
    "read_table",
    "texts",
    "write_csv",
]
