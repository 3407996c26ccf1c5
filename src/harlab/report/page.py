"""Write a report into its result folder: report.html, figures/ and tables/."""

from collections.abc import Iterable
from pathlib import Path

from harlab.atomic import replacing
from harlab.errors import ResultFolderError
from harlab.report.document import Report
from harlab.study import Results
from harlab.tables import write_csv

# Lists the files that the last report wrote. Only those are ever removed: users keep their own beside them.
_LEDGER = ".report-files"


def write_page(results: Results) -> None:
    """Each file appears whole, and the page last."""
    report, folder = Report(results), results.folder
    page = report.html().encode()
    files = {f"figures/{name}.pdf": pdf for name, pdf in report.pdfs().items()}
    files |= {f"tables/{name}.tex": report.latex(name).encode() for name in report.tables}
    frames = {f"tables/{name}.csv": frame for name, frame in report.tables.items()}
    try:
        _replace_ledger(folder, [*files, *frames])
        for name, frame in frames.items():
            write_csv(frame, folder / name)
        for name, content in (files | {"report.html": page}).items():
            _write(folder / name, content)
    except OSError as error:
        raise ResultFolderError(
            f"The report cannot be written into {folder}: {error}. The fits are safe. Close any of its files "
            "that are open, make room or make the folder writable, then run `harlab report` on it."
        ) from error


def _replace_ledger(folder: Path, names: Iterable[str]) -> None:
    ledger, names = folder / _LEDGER, sorted(names)
    stale = set(ledger.read_text("utf-8", "replace").split()).difference(names) if ledger.exists() else ()
    for path in [*folder.glob("figures/*"), *folder.glob("tables/*")]:
        if path.relative_to(folder).as_posix() in stale:
            path.unlink(missing_ok=True)
    _write(ledger, "\n".join(names).encode())


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
