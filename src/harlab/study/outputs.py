"""The tables that a result folder holds beside its store. All can be made again from the store."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from harlab.atomic import replacing
from harlab.data import Cohort
from harlab.study.layout import Layout
from harlab.study.manifest import Manifest
from harlab.study.results import Results
from harlab.study.store import Store, Task
from harlab.tables import write_csv

_DERIVED = ("scores.csv", "predictions.parquet", "measures.csv", "choices.csv", "failures.csv", "report.html")
# Lists the figures and tables that the last report wrote. Only those are ever removed: users keep their own
# beside them.
_LEDGER = ".report-files"


def begin_tables(
    folder: Path, store: Store, manifest: Manifest, cohort: Cohort, tasks: Sequence[Task]
) -> None:
    """Give the folder a new plan. A run that is cut short leaves no earlier table to be taken for its own."""
    store.begin(manifest, {source: Layout.of(windows) for source, windows in cohort.by_source.items()}, tasks)
    for name in _DERIVED:
        (folder / name).unlink(missing_ok=True)
    claim_report_files(folder, [])


def claim_report_files(folder: Path, names: Sequence[str]) -> None:
    """Note the figures and tables that a report is about to write, and remove the last one's others."""
    ledger = folder / _LEDGER
    stale = set(ledger.read_text("utf-8", "replace").split()).difference(names) if ledger.exists() else ()
    for path in [*folder.glob("figures/*"), *folder.glob("tables/*")]:
        if path.relative_to(folder).as_posix() in stale:
            path.unlink(missing_ok=True)
    with replacing(ledger) as scratch:
        scratch.write_text("\n".join(sorted(names)), "utf-8")


def write_tables(folder: Path) -> Results:
    results = Results(folder)
    write_csv(results.scores, folder / "scores.csv")
    for name, frame in (
        ("measures", results.measures),
        ("choices", results.choices),
        ("failures", results.failures),
    ):
        if len(frame):
            write_csv(frame, folder / f"{name}.csv")
    parts = (pa.Table.from_pandas(part, preserve_index=False) for part in results.prediction_parts())
    if (first := next(parts, None)) is not None:
        with (
            replacing(folder / "predictions.parquet") as path,
            pq.ParquetWriter(path, first.schema) as file,
        ):
            for part in chain([first], parts):
                file.write_table(part)
    return results
