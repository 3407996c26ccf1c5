"""Write a report into its result folder: report.html, figures/ and tables/."""

from harlab.atomic import replacing
from harlab.errors import ResultFolderError
from harlab.report.document import Report
from harlab.study import Results
from harlab.study.outputs import claim_report_files
from harlab.tables import write_csv


def write_page(results: Results) -> None:
    """Each file appears whole, and the page last."""
    report, folder = Report(results), results.folder
    page = report.html().encode()
    files = {f"figures/{name}.pdf": pdf for name, pdf in report.pdfs().items()}
    files |= {f"tables/{name}.tex": report.latex(name).encode() for name in report.tables}
    frames = {f"tables/{name}.csv": frame for name, frame in report.tables.items()}
    try:
        claim_report_files(folder, [*files, *frames])
        for name, frame in frames.items():
            write_csv(frame, folder / name)
        for name, content in (files | {"report.html": page}).items():
            with replacing(folder / name) as scratch:
                scratch.write_bytes(content)
    except OSError as error:
        raise ResultFolderError(
            f"The report cannot be written into {folder}: {error}. The fits are safe. Close any of its files "
            "that are open, make room or make the folder writable, then run `harlab report` on it."
        ) from error
