"""The tables that a result folder holds beside its store. All can be made again from the store."""

from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from harlab.atomic import replacing
from harlab.study.results import Results
from harlab.tables import write_csv

_DERIVED = ("scores.csv", "predictions.parquet", "measures.csv", "choices.csv", "failures.csv", "report.html")


def clear_tables(folder: Path) -> None:
    """So that a run that is cut short leaves no table of an earlier study to be taken for its own."""
    for name in _DERIVED:
        (folder / name).unlink(missing_ok=True)


def write_tables(results: Results) -> None:
    write_csv(results.scores, results.folder / "scores.csv")
    for name, frame in (
        ("measures", results.measures),
        ("choices", results.choices),
        ("failures", results.failures),
    ):
        if len(frame):
            write_csv(frame, results.folder / f"{name}.csv")
    parts = (pa.Table.from_pandas(part, preserve_index=False) for part in results.prediction_parts())
    if (first := next(parts, None)) is not None:
        with (
            replacing(results.folder / "predictions.parquet") as path,
            pq.ParquetWriter(path, first.schema) as file,
        ):
            for part in chain([first], parts):
                file.write_table(part)
