"""report.html."""

from html import escape

from harlab.study import Results


def write_page(results: Results) -> None:
    body = "".join(f"<p>{escape(text)}</p>" for text in results.summary()) + results._repr_html_()
    (results.folder / "report.html").write_text(
        f'<!doctype html><meta charset="utf-8">{body}', encoding="utf-8"
    )
